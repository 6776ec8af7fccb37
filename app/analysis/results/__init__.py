"""What a study found: means, differences and reliability. Nothing here needs torch."""

from app.analysis.results.analysis import ResultsAnalysis, request_results
from app.analysis.results.results import Results

__all__ = ["Results", "ResultsAnalysis", "request_results"]
