"""A study's report: one HTML file that needs no network."""

from app.report.writing import write_report

__all__ = ["write_report"]
