"""Differences, reliability and power, on arrays. Nothing here needs torch."""
