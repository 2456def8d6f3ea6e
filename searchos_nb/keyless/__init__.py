"""The strategy that needs no key: label matching, and a small reader for what that leaves.

`strategy` says when each job is due, and `explore` and `lookup` are the jobs. The other modules judge for them:
`question` and `planning` read the user's words, `topic`, `listing`, `named_lists` and `siblings` choose pages and
tables, `offers`, `labels`, `properties` and `matching` choose labels, `filters` and `dating` choose lines, and `prose`
reads sentences.
"""

from searchos_nb.keyless.offers import likely_labels
from searchos_nb.keyless.strategy import KeylessStrategy

__all__ = ["KeylessStrategy", "likely_labels"]
