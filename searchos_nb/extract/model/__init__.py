"""The language-model judge. The model points at things on a page; code copies them."""

from searchos_nb.extract.model.judge import ModelJudge, shrinking, wanted_words
from searchos_nb.extract.model.prompting import describe, fenced, messages
from searchos_nb.extract.model.view import View

__all__ = ["ModelJudge", "View", "describe", "fenced", "messages", "shrinking", "wanted_words"]
