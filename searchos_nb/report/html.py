"""The report as HTML that needs no script, no kernel and no network."""

from functools import cache
from typing import TYPE_CHECKING

from searchos_nb.report.citations import Citations
from searchos_nb.report.digest import Digest, Grid
from searchos_nb.state import State

if TYPE_CHECKING:
    from jinja2 import Environment

ROWS_IN_A_NOTEBOOK = 200


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("searchos_nb.report")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined)


def html_table(state: State, most_rows: int | None = ROWS_IN_A_NOTEBOOK) -> str:
    """The cited table with its status and sources, to be saved in a notebook."""
    citations = Citations(state.coverage)
    grid = Grid(state, citations, most_rows)
    return _templates().get_template("table.html").render(state=state, grid=grid, sources=citations.all())


def html_report(digest: Digest) -> str:
    return _templates().get_template("report.html").render(digest=digest, standalone=False)


def html_page(digest: Digest) -> str:
    """A file of its own, with each source's quotes."""
    return _templates().get_template("page.html").render(digest=digest, standalone=True)
