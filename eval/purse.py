"""One budget for a whole run. An attempt's cap is set aside before it starts, so parallel ones cannot overshoot."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from eval.folder import Folder, usage_in
from searchos_nb.errors import BudgetSpent
from searchos_nb.settings import Effort


class Purse:
    """What was spent is read from the sessions' own logs, so it holds across interruptions."""

    def __init__(self, usd: float, cap: float, effort: Effort, folder: Folder) -> None:
        self._usd, self._cap, self._folder = usd, cap, folder
        self._usd_a_token = effort.usd / effort.tokens  # for a model of unknown price, as in a session's own budget
        self._spent: defaultdict[Path, float] = defaultdict(float)  # by workspace
        for log in folder.logs():
            self._spent[log.parents[1]] += self._cost(log)
        self._judge = self._cost(folder.judge_log) if folder.judge_log.exists() else 0.0
        self._running: set[Path] = set()
        self._changed = asyncio.Condition()

    @property
    def spent(self) -> float:
        """On attempts."""
        return sum(self._spent.values())

    @asynccontextmanager
    async def reserve(self, workspace: Path) -> AsyncIterator[None]:
        """Every attempt gets the whole cap or does not start, since a smaller one would lower its score."""
        async with self._changed:
            await self._changed.wait_for(lambda: self._covers(workspace) or not self._running)
            if not self._covers(workspace):
                raise BudgetSpent(f"${self._usd:g} cannot cover another attempt of up to ${self._cap:g}.")
            self._running.add(workspace)
        try:
            yield
        finally:
            self._spent[workspace] = sum(map(self._cost, self._folder.logs(workspace)))
            self._running.remove(workspace)
            async with self._changed:
                self._changed.notify_all()

    def _covers(self, workspace: Path) -> bool:
        held = sum(max(0, self._cap - self._spent[other]) for other in (*self._running, workspace))
        return round(self._judge + self.spent + held, 9) <= self._usd

    def _cost(self, log: Path) -> float:
        usage = usage_in(log)
        return usage.usd + usage.unpriced_tokens * self._usd_a_token
