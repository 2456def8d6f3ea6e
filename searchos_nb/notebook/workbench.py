"""The widget of a session. Its data travels in messages, so the only state of its own is which part it shows."""

from typing import Any, Literal

import traitlets
from anywidget import AnyWidget

from searchos_nb.notebook.channel import STATIC, command, reply
from searchos_nb.notebook.commands import Commands
from searchos_nb.notebook.feed import Feed

Part = Literal["all", "table", "graph"]


class Workbench(AnyWidget):
    _esm = STATIC / "workbench.js"
    part = traitlets.Unicode().tag(sync=True)

    def __init__(self, feed: Feed, part: Part) -> None:
        self._feed, self._commands = feed, Commands(feed)
        super().__init__(part=part, layout={"flex": "1 1 auto", "min_width": "0", "width": "100%"})
        self.on_msg(lambda _widget, message, _buffers: self.send(reply(message, self._perform)))
        feed.draws_graph |= part == "graph"
        feed.attach(self.send)  # unasked, since a kernel that is busy with the next cell could not answer

    def close(self) -> None:
        if self.comm is not None:
            self._feed.detach(self.send)
        super().close()

    def _perform(self, name: str, args: dict[str, Any]) -> Any:
        if name == "sync":
            return self._feed.catch_up(self.send, **args)
        with self._feed.session.by_hand():
            result = command(self._commands, name)(**args)
        self._feed.flush()  # before the reply, so that an edit never flickers back to the old value
        return result
