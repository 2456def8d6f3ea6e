"""Limits on a session, and the effort levels that give their defaults."""

from dataclasses import dataclass, replace
from typing import Literal

from searchos_nb.errors import BadInput

EffortName = Literal["low", "medium", "high", "max"]


@dataclass(frozen=True)
class Budget:
    """Hard limits on what one session may spend. A run that reaches one ends as `partial`.

    A limit that you leave out comes from your settings, or else from the effort level.

    Args:
        usd: Dollars for model calls. Zero also forbids paid searches.
        tokens: Model tokens, in and out together.
        calls: Model calls.
        seconds: Running time.
        searches: Queries to paid search services.

    Example:
        s.resume(searchos.Budget(usd=5, searches=500))
    """

    usd: float | None = None
    tokens: int | None = None
    calls: int | None = None
    seconds: float | None = None
    searches: int | None = None  # queries to paid search services

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is None:
                continue
            if not (isinstance(limit, int | float) and 0 <= limit < float("inf")):
                raise BadInput(f"A budget's {name} must be a finite number, zero or more, not {limit!r}.")
            # As a session's log reads it back, which would refuse tokens=1e6.
            object.__setattr__(self, name, float(limit) if name in ("usd", "seconds") else int(limit))

    def higher_than(self, other: "Budget") -> list[str]:
        """Return the names of the limits that `other` sets, and that this budget sets higher or not at all.

        Example:
            searchos.Budget(usd=5).higher_than(searchos.Budget(usd=2))  # ['usd']
        """
        ours = vars(self)
        theirs = {name: limit for name, limit in vars(other).items() if limit is not None}
        return [name for name, limit in theirs.items() if ours[name] is None or ours[name] > limit]

    def overlaid(self, other: "Budget") -> "Budget":
        """Return a copy of this budget, in which each limit that `other` sets replaces this one's.

        Example:
            searchos.Budget(usd=5, calls=9).overlaid(searchos.Budget(usd=2)).usd  # 2.0
        """
        return replace(self, **{name: limit for name, limit in vars(other).items() if limit is not None})


@dataclass(frozen=True)
class EffortLimits:
    """The limits that go with one effort level."""

    turns: int  # of each search agent
    searches: int  # for each agent
    seconds: float
    skills: int  # on the router's shortlist
    usd: float
    tokens: int  # holds in place of `usd` where a model's price is unknown
    paid_searches: int  # for a session: what `usd` would buy at about $8 a thousand
    paid_searches_a_row: int  # more, for each row that the user gives

    def usd_for(self, tokens: int) -> float:
        """The dollars that so many tokens count as, where a model's price is unknown."""
        return tokens * self.usd / self.tokens

    def fill(self, budget: Budget, rows: int = 0) -> Budget:
        """Fill a budget's unset limits with this level's defaults, for a session that was given so many `rows`.

        The default for `tokens` is enforced only where a model's price is unknown.
        """
        usd = self.usd if budget.usd is None else budget.usd
        defaults = Budget(
            usd=usd,
            tokens=round(self.tokens * usd / self.usd),  # it stands in for the dollars, so it moves with them
            seconds=self.seconds,
            searches=self.paid_searches + self.paid_searches_a_row * rows,
        )
        limits = defaults.overlaid(budget)
        return limits if usd else replace(limits, searches=0)


EFFORTS: dict[EffortName, EffortLimits] = {
    "low": EffortLimits(
        turns=25, searches=10, seconds=600, skills=20, usd=0.5, tokens=250_000, paid_searches=60, paid_searches_a_row=3
    ),
    "medium": EffortLimits(
        turns=50,
        searches=20,
        seconds=1800,
        skills=40,
        usd=2,
        tokens=1_000_000,
        paid_searches=250,
        paid_searches_a_row=4,
    ),
    "high": EffortLimits(
        turns=100,
        searches=35,
        seconds=3600,
        skills=60,
        usd=5,
        tokens=2_500_000,
        paid_searches=600,
        paid_searches_a_row=6,
    ),
    "max": EffortLimits(
        turns=150,
        searches=50,
        seconds=7200,
        skills=80,
        usd=15,
        tokens=7_500_000,
        paid_searches=2000,
        paid_searches_a_row=8,
    ),
}
