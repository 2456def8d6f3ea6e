"""Which of several tables with the same headers the question means: by their headings, or by their files' names."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from searchos_nb.extract import Goal
from searchos_nb.extract.recipes import tables_like
from searchos_nb.keyless.labels import LabelMatch
from searchos_nb.keyless.lexicon import specific_stems, stems
from searchos_nb.keyless.question import ROW
from searchos_nb.pages import Document, Table
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column
from searchos_nb.values.units import measure_of


def tables_meant(
    goal: Goal, page: Document, table: Table, picked: Mapping[str, LabelMatch], *, listing: bool
) -> list[tuple[int | None, Table]]:
    """A page's tables with the same headers, or those whose heading the question names, each then with its place."""
    like = tables_like(page, table.headers, "")
    headings = [stems(" ".join([*other.headings, other.caption])) for other in like]
    shared = set.intersection(*headings)
    # A heading may have the word that a label lacks: "Actual", for "Actual sales".
    unlabelled = (_own_words(goal.columns[name]) - stems(match.offer.label) for name, match in picked.items())
    asked = stems(goal.plan.scope).union(*unlabelled)
    if not listing:  # a given "Product" may stand under "Accessories"
        asked -= _row_nouns(goal)
    ruled_out = stems(" ".join(c.value for c in goal.plan.conditions if c.column == ROW)) - asked

    def fit(own: set[str]) -> float:
        if own & ruled_out:
            return -1
        return len(own & asked) - len(own - asked) / 100 if own & asked else 0

    fits = [fit(heading - shared) for heading in headings]
    return [(n if len(set(fits)) > 1 else None, other) for n, other in enumerate(like) if fits[n] == max(fits)]


def _own_words(column: Column) -> set[str]:
    """What a column is of. A bracket's one word counts, as in "(actual)", but not a unit or "(excl. travel)"."""
    is_one_word = re.search(r"\(\w+\)", column.name) and not measure_of(column)
    return specific_stems(column.name if is_one_word else without_aside(column.name))


def is_named_better(goal: Goal, url: str, other: str) -> bool:
    """Whether a file's name has a word of the question where another's has its own: "prices_uk" and "prices_us"."""
    own, others = (stems(unquote(address).rpartition("/")[2].rpartition(".")[0]) for address in (url, other))
    measures = " ".join(column.name for name, column in goal.columns.items() if name not in goal.key)
    asked = stems(goal.plan.scope)
    return own & asked > others & asked and bool(others - own) and not (others - own) & stems(measures)


def is_meant_instead(goal: Goal, better: Document, page: Document) -> bool:
    """Whether a file that `is_named_better` takes a page's place, by having a table with the same headers.

    If only the rows' noun speaks for it, the page must list other things, as "Customer" shows beside "Supplier".
    """
    spent = _row_nouns(goal) | stems(" ".join(header for table in page.tables for header in table.headers))
    is_told_apart = (stems(unquote(better.url)) - stems(unquote(page.url)) - spent) & stems(goal.plan.scope)
    pairs = ((one.headers, other.headers) for one in better.tables for other in page.tables)
    return any(one[1:] == other[1:] and (is_told_apart or one[0] != other[0]) for one, other in pairs)


def _row_nouns(goal: Goal) -> set[str]:
    """What the key and the question call the rows, as in "these staff"."""
    called = re.findall(r"(?i)\b(?:these|each|every|following) (\w+)", goal.plan.scope)
    return stems(" ".join([*called, *(goal.columns[name].name for name in goal.key)]))
