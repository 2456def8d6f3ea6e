"""One line that tells what a brief is doing, and is gone when it is done."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Tell = Callable[[str], None]


@contextmanager
def shown(progress: bool | Tell) -> Iterator[Tell]:
    if callable(progress) or not progress:
        yield progress or (lambda step: None)
        return
    ipython = sys.modules.get("IPython")
    with _in_cell(ipython.display) if ipython and hasattr(ipython.get_ipython(), "kernel") else _in_terminal() as tell:
        yield lambda step: tell("".join(filter(str.isprintable, step))[:100])


@contextmanager
def _in_cell(display: Any) -> Iterator[Tell]:
    """Plain text, since a widget would leave an error in the saved notebook."""
    line = display.display({"text/plain": "Planning"}, raw=True, display_id=True)
    try:
        yield lambda step: line.update({"text/plain": step}, raw=True)
    finally:
        line.update({"text/plain": ""}, raw=True)


@contextmanager
def _in_terminal() -> Iterator[Tell]:
    from tqdm import tqdm

    with tqdm(bar_format="{elapsed} {desc}", leave=False, disable=None) as line:  # None: not into a file or a pipe
        yield line.set_description_str
