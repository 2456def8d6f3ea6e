"""What an export is made from."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import pandas as pd

from searchos_nb.state import Finding, State


class Snapshot(NamedTuple):
    state: State
    table: pd.DataFrame  # as the user has it, so it may hold columns and duplicates that the state does not
    findings: Mapping[Hashable, Sequence[Finding | None]]  # by column name: the one that each row shows
    evidence: pd.DataFrame

    def url(self, finding: Finding) -> str:
        return self.state.coverage.sources[finding.source].url + (f"#page={finding.page}" if finding.page else "")

    def cited_table(self) -> pd.DataFrame:
        """The table, and after it a source and a quote for each column that has any."""
        extra: dict[str, list[str | None]] = {}
        for name, findings in self.findings.items():
            if any(findings):
                extra[f"{name} [source]"] = [self.url(finding) if finding else None for finding in findings]
                extra[f"{name} [quote]"] = [finding.quote if finding else None for finding in findings]
        return named_once(pd.concat([self.table, pd.DataFrame(extra, index=self.table.index, dtype="string")], axis=1))


def named_once(frame: pd.DataFrame) -> pd.DataFrame:
    """With columns named by text, and no name twice, as a file needs them."""
    names: list[str] = []
    for name in map(str, frame.columns):
        choices = (f"{name} ({number})" if number > 1 else name for number in count(1))
        names.append(next(choice for choice in choices if choice not in names))
    return frame.set_axis(names, axis=1)


def plain(value: Any) -> Any:
    """A cell as Python's own types: a gap is None, and a date without a day is text."""
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.date() if value.tz is None and value == value.normalize() else value.to_pydatetime(warn=False)
    if isinstance(value, pd.Period | pd.Timedelta | pd.Interval):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def flat(value: Any) -> Any:
    """As `plain`, for a cell that cannot hold a list."""
    value = plain(value)
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def lines(frame: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(frame.itertuples(index=False, name=None))
