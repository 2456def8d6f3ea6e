"""The state as a cited answer, and as files. Code supplies every citation."""

from searchos_nb.report.citations import day_fetched, link_to, shown_finding
from searchos_nb.report.exports import FORMATS, LOG_IN_A_ZIP, export
from searchos_nb.report.html import html_table
from searchos_nb.report.markdown import Report, escape, report
from searchos_nb.report.snapshot import Snapshot

__all__ = [
    "FORMATS",
    "LOG_IN_A_ZIP",
    "Report",
    "Snapshot",
    "day_fetched",
    "escape",
    "export",
    "html_table",
    "link_to",
    "report",
    "shown_finding",
]
