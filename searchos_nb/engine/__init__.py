"""The scheduler, and what every strategy's jobs stand on: pages, the recorder and what is known of sites."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.engine.context import TaskContext
    from searchos_nb.engine.pages import FetchedPage
    from searchos_nb.engine.scheduler import Scheduler
    from searchos_nb.engine.services import Services
    from searchos_nb.engine.strategy import Strategy

__all__ = ["FetchedPage", "Scheduler", "Services", "Strategy", "TaskContext"]

export_lazily(__name__)
