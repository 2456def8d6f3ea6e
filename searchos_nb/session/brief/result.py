"""What `brief` returns."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from searchos_nb.brief import Survey
from searchos_nb.errors import StorageError
from searchos_nb.session.arguments import Columns
from searchos_nb.session.brief import rendering
from searchos_nb.session.brief.record import TABLES, as_record, describe
from searchos_nb.session.session import Session
from searchos_nb.session.start import research
from searchos_nb.session.stored import load
from searchos_nb.settings import Settings
from searchos_nb.web import configured


class Brief:
    """Verbatim sentences by facet, with their sources. Make one with `brief`."""

    def __init__(self, found: Survey, warnings: Sequence[str], settings: Settings, path: Path) -> None:
        self.id = path.stem  # of the session that holds its evidence
        self.question = found.question
        self.warnings = list(warnings)  # engines that failed, and pages that could not be read
        self._found, self._settings = found, settings
        self._record = as_record(found, warnings, self.id)

    @property
    def points(self) -> pd.DataFrame:
        """`source` is the point's [n]. `snippet` marks a search service's words, not checked against the page."""
        return self._table("points")

    @property
    def sources(self) -> pd.DataFrame:
        return self._table("sources")

    @property
    def disagreements(self) -> pd.DataFrame:
        """Pairs of sentences from different pages that differ in a figure, by a negation or by opposite words."""
        return self._table("disagreements")

    @property
    def gaps(self) -> pd.DataFrame:
        """Facets without evidence. The `reason` is "no evidence", "could not look" or "not searched"."""
        return self._table("gaps")

    @property
    def session(self) -> Session:
        """The points as a stored session, with its evidence, graph and exports."""
        return load(self.id, home=self._settings.home)

    def verify(self) -> pd.DataFrame:
        """Check every point against the pages on disk, offline. Gives the findings that fail."""
        return self.session.verify()

    def to_markdown(self) -> str:
        return rendering.markdown(self._record)

    def to_json(self) -> str:
        return _json(self._record)

    def to_text(self) -> str:
        """The compact form: points, disagreements, addresses and warnings, one to a line."""
        return rendering.compact(self._record)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write brief.md, brief.json, evidence.json (every hit and page) and the text of each page that was read."""
        target, pages = Path(folder).expanduser(), [(describe(page), page) for page in self._found.pages]
        searches = [
            search._asdict()
            | {"hits": search.hits and [{"url": h.url, "title": h.title, "snippet": h.snippet} for h in search.hits]}
            for search in self._found.searches
        ]
        files = {f"pages/{about['id']}.txt": page.document.text for about, page in pages} | {
            "evidence.json": _json({"searches": searches, "pages": [about for about, _ in pages]}),
            "brief.json": self.to_json(),
            "brief.md": self.to_markdown(),
        }
        try:
            (target / "pages").mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (target / name).write_bytes(text.encode(errors="replace"))  # changed line ends would shift offsets
        except OSError as error:
            raise StorageError(f"Could not save the brief in {target}: {error.strerror}.") from error
        return target

    def research(self, columns: Columns, *, question: str | None = None, **options: Any) -> Session:
        """Start a table from the pages that the brief cites. Takes the options of `searchos.research`."""
        settings = self._settings
        # Naming a page as a source trusts its host, so one that was never opened is left for a search to find.
        opened = (source["url"] for source in self._record["sources"] if not source["snippet"])
        sources = [*(url for url in opened if url.startswith("http")), *(settings.sources or configured(settings))]
        kept = settings.model_dump(include={"home", "allow", "block", "endpoints", "headers", "fetcher", "contact"})
        kept["sources"] = sources or None
        return research(question or self.question, columns, **kept | options)

    def _table(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self._record[name], columns=list(TABLES[name])).astype(TABLES[name])

    def _repr_html_(self) -> str:
        return rendering.html(self._record)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.to_text())

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Brief {self.id}, {len(self._found.points)} points: {self.question[:60]!r}>"


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"
