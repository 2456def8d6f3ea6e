"""The user's edits. Each is checked first, takes effect before it returns, and is reversed by `undo`.

An edit that is made again changes and spends nothing, so a notebook can be run twice.
"""

from searchos_nb.session.edits.cells import CellEdits
from searchos_nb.session.edits.columns import ColumnEdits
from searchos_nb.session.edits.rows import RowEdits
from searchos_nb.session.edits.talk import Talk


class Edits(CellEdits, ColumnEdits, RowEdits, Talk):
    pass
