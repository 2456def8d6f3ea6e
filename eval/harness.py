"""Runs a system over a benchmark's tasks, and then scores what it handed in."""

import asyncio
import hashlib
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from eval.answers import prediction
from eval.benchmarks import PUBLISHED, Benchmark, BenchmarkTask, load
from eval.folder import Folder, Record, usage_in
from eval.score import open_judge, score_all
from eval.systems import SYSTEMS
from searchos_nb.errors import BadInput, BudgetSpent
from searchos_nb.settings import LOCAL, EffortLimits, Settings
from searchos_nb.web import check_sources

GOLD_HOST = "huggingface.co"  # where the published benchmarks keep their answers
COMPARED = {"model", "fast_model", "roles", "sources", "allow", "block", "effort", "agents", "budget"}


@dataclass(frozen=True)
class Evaluation:
    """What to run: the options of `python -m eval.run`."""

    benchmark: str  # widesearch, gisa or a task file
    data: Path | None = None
    first: int = 1
    last: int | None = None
    system: str = "searchos"
    repeats: int = 1
    parallel: int = 4
    usd: float = 10.0  # for all attempts and the judge
    task_usd: float | None = None
    judge: str | None = None
    out: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # as for `research`


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


async def evaluate(asked: Evaluation, say: Callable[[str], None] = _say) -> Folder:
    """Run and score an evaluation, and give its folder.

    Attempts that have ended are kept, and those that failed or were cut off carry on. If the budget runs out, it scores
    what there is and raises BudgetSpent.
    """
    benchmark = load(asked.benchmark, asked.data)
    folder = folder_of(asked)
    options = _options(asked, benchmark, folder)
    settings, tasks = Settings.read(**options), _slice(asked, benchmark)
    cap = 0 if settings.model == LOCAL else options["budget"].usd
    with folder.claim(_setup(asked, benchmark, settings)):
        with open_judge(benchmark, asked.judge, folder.judge_log, 0):
            pass  # a judge that is missing is refused before anything is spent
        ended = {place for place, line in folder.attempts().items() if line["status"] != "failed"}
        wanted = [(task, repeat) for repeat in range(1, asked.repeats + 1) for task in tasks]
        waiting = [(task, repeat) for task, repeat in wanted if (task.id, repeat) not in ended]
        run_budget, done = RunBudget(asked.usd, cap, settings.limits, folder), len(wanted) - len(waiting)

        async def work() -> None:
            nonlocal done
            while waiting:
                task, repeat = waiting.pop(0)
                try:
                    async with run_budget.reserve(folder.workspace(task.id, repeat)):
                        ending = await _attempt(asked.system, benchmark.name, task, repeat, options, folder)
                except BudgetSpent:
                    continue
                done += 1
                say(f"[{done}/{len(wanted)}, ${run_budget.spent:.2f}] {task.id} #{repeat}: {ending}")

        await _together([asyncio.create_task(work()) for _ in range(asked.parallel)])
        await _score(asked, benchmark, folder, max(0, asked.usd - run_budget.spent))
    if done < len(wanted):
        raise BudgetSpent(
            f"Only {done} of {len(wanted)} attempts were made: ${asked.usd:g} cannot cover another of up to ${cap:g}. "
            "Run again with a higher --usd."
        )
    return folder


def folder_of(asked: Evaluation) -> Folder:
    """The folder that an evaluation writes in."""
    return Folder(asked.out or Path("eval_results", f"{Path(asked.benchmark).stem.lower()}-{asked.system}"))


async def _together(workers: list[asyncio.Task[None]]) -> None:
    try:
        await asyncio.gather(*workers)
    finally:  # none may go on spending after another has failed
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)


def _slice(asked: Evaluation, benchmark: Benchmark) -> tuple[BenchmarkTask, ...]:
    count = len(benchmark.tasks)
    last = count if asked.last is None else asked.last
    if not 1 <= asked.first <= last <= count:
        raise BadInput(f"{benchmark.name} has tasks 1 to {count}, so the range {asked.first}-{last} does not fit.")
    if min(asked.repeats, asked.parallel) < 1 or not 0 <= asked.usd < float("inf"):
        raise BadInput("--repeats and --parallel must be 1 or more, and --usd a finite number, zero or more.")
    return benchmark.tasks[asked.first - 1 : last]


def _options(asked: Evaluation, benchmark: Benchmark, folder: Folder) -> dict[str, Any]:
    """The settings for every attempt. Raises BadInput for a source that would show a system the answers."""
    if asked.system not in SYSTEMS:
        raise BadInput(f"There is no system {asked.system!r}. Choose from {', '.join(SYSTEMS)}.")
    options = asked.settings | SYSTEMS[asked.system].settings | {"synthesis": False}  # prose is not scored
    settings = Settings.read(**options)
    check_sources(settings)
    if asked.system == "react" and settings.model == LOCAL:
        raise BadInput("The ReAct baseline needs a language model. Give --model.")
    answers = (benchmark.path, folder.path)
    for source in (Path(source).expanduser().resolve() for source in settings.sources):
        if source.exists() and any(path.is_relative_to(source) for path in answers):
            raise BadInput(f"The source {source} holds the gold or this run's answers. Give a narrower one.")
    if benchmark.name in PUBLISHED:
        options["block"] = (*settings.block, GOLD_HOST)
    usd = settings.limits.fill(settings.budget).usd if asked.task_usd is None else asked.task_usd
    return options | {"budget": replace(settings.budget, usd=usd)}


def _setup(asked: Evaluation, benchmark: Benchmark, settings: Settings) -> Record:
    """What must be the same for a run to carry on in the same folder."""
    return {
        "benchmark": benchmark.name,
        "set of tasks": hashlib.sha256(benchmark.path.read_bytes()).hexdigest()[:16],
        "system": asked.system,
        **settings.model_dump(mode="json", include=COMPARED),
    }


async def _attempt(
    system: str, benchmark: str, task: BenchmarkTask, repeat: int, options: Record, folder: Folder
) -> str:
    answer = await SYSTEMS[system].answer(task, options | {"home": folder.workspace(task.id, repeat)})
    usage = answer.usage
    folder.add(
        {"id": task.id, "repeat": repeat, "status": answer.status}  # not its reason, which may quote the question
        | {name: getattr(usage, name) for name in ("usd", "tokens", "unpriced_tokens", "calls", "seconds")}
        | {"cells": answer.cells, "verified": answer.verified, "prediction": prediction(answer, benchmark)}
    )
    if benchmark == "gisa":  # nor may a log or a saved notebook get it
        advice = " Its session says why; `searchos doctor` may too." if answer.status == "failed" else ""
        return f"{answer.status}.{advice}"
    return f"{answer.status}. {answer.reason}".strip()


async def _score(asked: Evaluation, benchmark: Benchmark, folder: Folder, usd: float) -> None:
    attempts = list(folder.attempts().values())
    predictions = [(line["id"], line.pop("prediction")) for line in attempts]
    try:
        with open_judge(benchmark, asked.judge, folder.judge_log, usd) as judge:
            scores = [score async for score in score_all(predictions, benchmark, judge)]
    except BudgetSpent:
        folder.set_scores([])
        raise BudgetSpent(f"${asked.usd:g} leaves too little for the judge. Run again with a higher --usd.") from None
    folder.set_scores(
        line | {"right_cells": score.right_cells, "note": score.note, "metrics": score.metrics}
        for line, score in zip(attempts, scores, strict=True)
    )


class RunBudget:
    """One budget for a whole run. An attempt's cap is reserved first, so parallel ones cannot overshoot.

    What was spent is read from the sessions' own logs, so it holds across interruptions.
    """

    def __init__(self, usd: float, cap: float, effort: EffortLimits, folder: Folder) -> None:
        self._usd, self._cap, self._folder = usd, cap, folder
        self._effort = effort
        self._spent: defaultdict[Path, float] = defaultdict(float)  # by workspace
        for log in folder.logs():
            self._spent[log.parents[1]] += self._cost(log)
        self._judge = self._cost(folder.judge_log) if folder.judge_log.exists() else 0.0
        self._running: set[Path] = set()
        self._changed = asyncio.Condition()

    @property
    def spent(self) -> float:
        """The dollars spent on attempts, without the judge's."""
        return sum(self._spent.values())

    @asynccontextmanager
    async def reserve(self, workspace: Path) -> AsyncIterator[None]:
        """Hold an attempt's whole cap, or raise BudgetSpent. A smaller cap would lower its score."""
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
        return usage.usd + self._effort.usd_for(usage.unpriced_tokens)
