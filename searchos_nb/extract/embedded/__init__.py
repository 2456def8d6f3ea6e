"""The judge that needs no key: label matching, and a small reader for what that leaves."""

from searchos_nb.extract.embedded.judge import EmbeddedJudge
from searchos_nb.extract.embedded.offers import labels

__all__ = ["EmbeddedJudge", "labels"]
