"""Column types: reading values out of text, comparing them and showing them."""

from searchos_nb.values.column import Column, ColumnType, Data, Mismatch, Unreadable
from searchos_nb.values.comparison import Relation, compare
from searchos_nb.values.conditions import Condition, Op, holds, sort_key
from searchos_nb.values.convention import Convention, convention
from searchos_nb.values.display import show, to_array
from searchos_nb.values.names import guess_type
from searchos_nb.values.reading import Reading, read, read_all
from searchos_nb.values.supplied import coerce
from searchos_nb.values.texts import identity
from searchos_nb.values.units import unit_of
from searchos_nb.values.words import fold, language_of, terms, words

__all__ = [
    "Column",
    "ColumnType",
    "Condition",
    "Convention",
    "Data",
    "Mismatch",
    "Op",
    "Reading",
    "Relation",
    "Unreadable",
    "coerce",
    "compare",
    "convention",
    "fold",
    "guess_type",
    "holds",
    "identity",
    "language_of",
    "read",
    "read_all",
    "show",
    "sort_key",
    "terms",
    "to_array",
    "unit_of",
    "words",
]
