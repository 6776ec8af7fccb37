"""The kinds of trial, a module for each."""
