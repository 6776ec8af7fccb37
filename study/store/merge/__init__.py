"""Joining the answers of several kiosks, copies or studies."""

from study.store.merge.joining import Merged, merge
from study.store.merge.questions import Deletions, MergeQuestionError, Namesakes

__all__ = ["Deletions", "MergeQuestionError", "Merged", "Namesakes", "merge"]
