"""Reports and exports of a session's state. Code supplies every citation."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.report.content import accuracy_figures, day_fetched, link_to
    from searchos_nb.report.exports import FORMATS, LOG_IN_A_ZIP, export
    from searchos_nb.report.rendering import Report, escape, html_table, render, report
    from searchos_nb.report.sharing import SHARED_FOLDER, Sharing, mark_controls, printable
    from searchos_nb.report.tables import ExportTables, OriginalCell, other_quotes

__all__ = [
    "FORMATS",
    "LOG_IN_A_ZIP",
    "SHARED_FOLDER",
    "ExportTables",
    "OriginalCell",
    "Report",
    "Sharing",
    "accuracy_figures",
    "day_fetched",
    "escape",
    "export",
    "html_table",
    "link_to",
    "mark_controls",
    "other_quotes",
    "printable",
    "render",
    "report",
]

export_lazily(__name__)
