"""Reports and exports of a session's state. Code supplies every citation."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.report.citations import Citations, CitedText, day_fetched, link_to
    from searchos_nb.report.content import BriefContent, ReportSection, accuracy_figures
    from searchos_nb.report.exports import FORMATS, LOG_IN_A_ZIP, export
    from searchos_nb.report.rendering import Report, brief_html, brief_markdown, brief_text, html_table, report
    from searchos_nb.report.sharing import SHARED_FOLDER, Sharing, mark_controls, printable
    from searchos_nb.report.tables import ExportTables, OriginalCell, other_quotes
    from searchos_nb.report.wording import wording_for

__all__ = [
    "FORMATS",
    "LOG_IN_A_ZIP",
    "SHARED_FOLDER",
    "BriefContent",
    "Citations",
    "CitedText",
    "ExportTables",
    "OriginalCell",
    "Report",
    "ReportSection",
    "Sharing",
    "accuracy_figures",
    "brief_html",
    "brief_markdown",
    "brief_text",
    "day_fetched",
    "export",
    "html_table",
    "link_to",
    "mark_controls",
    "other_quotes",
    "printable",
    "report",
    "wording_for",
]

export_lazily(__name__)
