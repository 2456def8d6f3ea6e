"""The cited table as plain HTML beside the workbench: what a saved notebook shows when it has no kernel."""

import threading
from datetime import UTC, datetime

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from searchos_nb.notebook.pacer import Pacer
from searchos_nb.report import html_table
from searchos_nb.session import Session

INTERVAL = 2  # seconds

# JupyterLab ignores HTML in a widget's own output, so this is a second one. A live workbench hides it, and it hides
# the "model not found" that a workbench leaves when its kernel has gone.
STYLE = """<style>
:is(.jp-OutputArea-child, .output_area):has(.searchos-live) + :has(.searchos-saved),
.jp-OutputArea-child:has(+ * .searchos-saved) > .jupyter-widgets:not(:has(*)) { display: none; }
</style>"""


class SavedTable:
    """One display id for a session, so that every output that shows it is kept up to date."""

    def __init__(self, session: Session, shell: InteractiveShell) -> None:
        self._session = session
        self._id = f"searchos-{session.id}-{id(self)}"
        self._step_after_cell = 0
        self._lock = threading.Lock()  # so that an older table never overtakes a newer
        pacer = Pacer(lambda: self._publish(update=True), INTERVAL)
        session.watch(lambda _: pacer.wake())
        shell.events.register("post_run_cell", self._after_cell)

    def show(self) -> None:
        self._publish(update=False)

    def _after_cell(self, _result: object) -> None:
        """nbconvert hears only the cell that it is running, and so none of the updates from the background."""
        if (step := self._session.step) != self._step_after_cell:
            self._step_after_cell = step
            self._publish(update=True)

    def _publish(self, *, update: bool) -> None:
        with self._lock:
            with self._session.read() as state:
                table, when = html_table(state), datetime.fromtimestamp(state.updated, UTC)
            html = f'<div class="searchos-saved">{STYLE}{table}<p><small>As of {when:%F %H:%M} UTC.</small></p></div>'
            bundle = {"text/html": html, "text/plain": repr(self._session)}
            display(bundle, raw=True, display_id=self._id, update=update)  # type: ignore[no-untyped-call]
