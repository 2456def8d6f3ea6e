"""The scheduler and the agents that it dispatches."""

from searchos_nb.agents.scheduler import Scheduler

__all__ = ["Scheduler"]
