"""The strategy that needs no key: label matching, and a small reader for what that leaves."""

from searchos_nb.keyless.offers import likely_labels
from searchos_nb.keyless.strategy import KeylessStrategy

__all__ = ["KeylessStrategy", "likely_labels"]
