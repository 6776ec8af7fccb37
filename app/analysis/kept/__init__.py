"""Fits that are kept in the study's folder, and used again until something that they read changes.

Using one loads no model, so these modules import the analyses only when there is work to do.
"""
