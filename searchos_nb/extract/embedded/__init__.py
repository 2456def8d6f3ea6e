"""The judge that needs no key: label matching, and a small reader for prose."""

from searchos_nb.extract.embedded.judge import EmbeddedJudge

__all__ = ["EmbeddedJudge"]
