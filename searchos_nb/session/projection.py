"""Estimating what the rest of a table will cost, from the rows that are done."""

from dataclasses import dataclass

from searchos_nb.engine.dispatch import open_columns
from searchos_nb.state import State

FIXED_COST_ROLES = ("orchestrator", "writer", "router")  # roles whose calls do not grow with the rows


@dataclass(frozen=True)
class Projection:
    """An estimate of what the remaining rows will cost, from `Session.projection`.

    It scales up what the finished rows cost. It is too high if rows share a site, whose layout is paid for only once.

    Attributes:
        rows_done: The rows that the estimate is based on.
        rows_left: The rows that it is for.
        calls: Model calls.
        tokens: Model tokens.
        usd: Dollars for the model, or None if its price is unknown.
        searches: Search queries.
    """

    rows_done: int
    rows_left: int
    calls: int
    tokens: int
    usd: float | None  # None where the model's price is unknown
    searches: int

    def __repr__(self) -> str:
        price = "at an unknown price" if self.usd is None else f"for about ${self.usd:,.2f}"
        return (
            f"Judging by {self.rows_done:,} rows, the other {self.rows_left:,} would take {self.searches:,} searches "
            f"and {self.calls:,} model calls ({self.tokens:,} tokens), {price}."
        )


def project(state: State) -> Projection | None:
    """Return the estimate, or None if no row is done yet."""
    rows = state.coverage.shown_rows()
    left = {row.id for row in rows if open_columns(state, row)}
    worked = {row for entry in state.frontier.entries.values() if entry.started for row in entry.task.rows}
    if not (done := sum(row.id in worked and row.id not in left for row in rows)):
        return None
    scale = len(left) / done
    usage = state.usage
    spends = [spend for role, spend in usage.by_role.items() if role not in FIXED_COST_ROLES]
    return Projection(
        rows_done=done,
        rows_left=len(left),
        calls=round(scale * sum(spend.calls for spend in spends)),
        tokens=round(scale * sum(spend.tokens for spend in spends)),
        usd=None if usage.unpriced_tokens else scale * sum(spend.usd for spend in spends),
        searches=round(scale * usage.searches),
    )
