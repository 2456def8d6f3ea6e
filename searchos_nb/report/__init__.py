"""The state as a cited answer, and as files. Code supplies every citation."""

from searchos_nb.report.citations import shown_finding
from searchos_nb.report.exports import FORMATS, LOG_IN_A_ZIP, export
from searchos_nb.report.html import html_table
from searchos_nb.report.markdown import Report, report
from searchos_nb.report.snapshot import Snapshot

__all__ = ["FORMATS", "LOG_IN_A_ZIP", "Report", "Snapshot", "export", "html_table", "report", "shown_finding"]
