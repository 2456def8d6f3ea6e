"""What stands behind a Session: its store, its scheduler, and when the two are set going."""

from dataclasses import replace

from searchos_nb.agents import Scheduler, changes
from searchos_nb.errors import BadInput, SessionBusy
from searchos_nb.session import background
from searchos_nb.session.repeats import Repeats
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import State, Store
from searchos_nb.state import events as e


def overlaid(budget: Budget, other: Budget) -> Budget:
    return replace(budget, **{name: limit for name, limit in vars(other).items() if limit is not None})


class Runner:
    """Methods that change anything run on the background loop, `start` aside."""

    def __init__(self, store: Store, settings: Settings, *, frozen: bool = False) -> None:
        self.store = store
        self.scheduler = Scheduler(store, settings, owner=self)
        self.repeats = Repeats(store)
        self.frozen = frozen  # an earlier state, or a closed session
        self.obstacle = ""  # why these settings must not be used to carry on
        self.session: object = None  # so that a call that attaches gives the same object

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def settings(self) -> Settings:
        return self.scheduler.settings

    def configure(self, settings: Settings, obstacle: str = "") -> None:
        """For the next run: one under way keeps its model and sources."""
        self.scheduler.settings, self.obstacle = settings, obstacle

    def follow(self) -> None:
        """A read-only view takes in what the writing process has added."""
        if not (self.store.writable or self.frozen):
            self.store.catch_up()

    def start(self) -> None:
        self.scheduler.expect_work()
        background.soon(self.scheduler.wake)

    def require_writer(self) -> None:
        if not self.store.writable:
            why = "an earlier state, or was closed" if self.frozen else "open in another process"
            raise SessionBusy(f"This session is {why}, so it is read-only. branch() makes a copy that can be changed.")

    def budgeted(self, budget: Budget | None) -> list[e.Event]:
        """The limits that `budget` sets replace the session's own."""
        changed = overlaid(self.state.budget, budget or Budget())
        return [] if changed == self.state.budget else [e.BudgetSet(changed)]

    def resume(self, budget: Budget | None, *first: e.Event) -> None:
        """Run again, after the `first` events."""
        self.require_writer()
        if self.obstacle:
            raise BadInput(self.obstacle)
        state, events = self.state, [*first, *self.budgeted(budget)]
        if (
            state.status != "running"
            and not self.scheduler.active
            and (state.frontier.active or state.status == "failed")
        ):
            # Tasks left by a process that died while paused, or that a full disk kept from ending in the log.
            events.insert(0, e.CutOff())
        if state.status != "running" and (first or state.status != "done"):
            events += [*changes.retry_failures(state), e.StatusChanged("running")]
        self.store.commit(*events)
        if self.state.status == "running":
            self.scheduler.wake()

    def react(self) -> None:
        """After an edit: a finished session runs again if the edit opened a gap."""
        scheduler, finished = self.scheduler, self.state.status in ("done", "partial", "failed")
        if self.obstacle and (scheduler.has_work() or scheduler.has_talk()):
            self.store.commit(e.StatusChanged("partial", self.obstacle))
            return
        if finished:
            scheduler.reconsider()
        if self.state.status == "running" or scheduler.active or scheduler.has_talk():
            scheduler.wake()

    def close(self) -> None:
        """Give the file up. The state stays readable."""
        with self.store.lock:
            self.frozen, self.store.writable = True, False
            self.store.close()
