"""Column types: reading values out of text, comparing them and showing them."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.values.coercion import coerce
    from searchos_nb.values.column import (
        Column,
        ColumnType,
        Data,
        Doubt,
        Mismatch,
        Unreadable,
        as_read,
        is_number_or_date,
    )
    from searchos_nb.values.comparison import Condition, Op, Relation, compare, holds, sort_key
    from searchos_nb.values.display import rounded, show, to_array
    from searchos_nb.values.locales import Convention, convention_of
    from searchos_nb.values.names import guess_type
    from searchos_nb.values.reading import ParsedValue, read, read_all
    from searchos_nb.values.texts import identity
    from searchos_nb.values.units import unit_of

__all__ = [
    "Column",
    "ColumnType",
    "Condition",
    "Convention",
    "Data",
    "Doubt",
    "Mismatch",
    "Op",
    "ParsedValue",
    "Relation",
    "Unreadable",
    "as_read",
    "coerce",
    "compare",
    "convention_of",
    "guess_type",
    "holds",
    "identity",
    "is_number_or_date",
    "read",
    "read_all",
    "rounded",
    "show",
    "sort_key",
    "to_array",
    "unit_of",
]

export_lazily(__name__)
