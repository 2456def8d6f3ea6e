"""The magics. They do nothing that the public API cannot."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, line_magic, magics_class, no_var_expand

from searchos_nb.errors import BadInput, SearchOSError
from searchos_nb.notebook.magics import options
from searchos_nb.notebook.magics.current import Current
from searchos_nb.notebook.magics.subcommands import Subcommands
from searchos_nb.session import Session, research
from searchos_nb.session.brief import brief

TARGET = re.compile(r"\s*([^\W\d]\w*)\s*(?:=|(?=\s--)|$)")


@contextmanager
def _plainly() -> Iterator[None]:
    """IPython shows a UsageError as one line, with no traceback."""
    try:
        yield
    except (SearchOSError, TimeoutError) as error:
        raise UsageError(str(error) or "The session is still running.") from None


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, asyncio.CancelledError):
        raise UsageError("The wait was interrupted, and the agents carry on. %searchos stop ends them.") from None


@magics_class
class SearchOSMagics(Magics):
    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._variables = shell.user_ns
        self._current = Current(shell.user_ns)
        self._subcommands = Subcommands(self._current)

    @no_var_expand
    @line_cell_magic
    def research(self, line: str, cell: str | None = None) -> Session:
        """Research a question in the background, and give its session at once.

        s = %research [options] question

        %%research [s] [options]
        question, on as many lines as it takes

        --columns "a, b"  --key a  --rows "x, y"    the table, if the question does not say
        --sources "a, b"  --allow hosts  --block hosts
        --model name  --effort low|medium|high|max  --agents n
        --usd n  --tokens n  --calls n  --seconds n    hard limits
        --draft    show the plan, and wait for Start
        --fresh    start again, rather than attach to the session of the same call

        A value of $name is that Python variable. The question is taken as typed.
        """
        with _plainly():
            target, given, question = self._read(line, cell, options.RESEARCH)
            session = research(question, **options.arguments(given))
        self._current.set(session)
        return self._keep(target, session)  # type: ignore[no-any-return]

    @no_var_expand
    @line_cell_magic
    def brief(self, line: str, cell: str | None = None) -> Any:
        """Survey a topic in cited sentences, with no model and no key.

        b = %brief [options] question

        --sources "a, b"  --allow hosts  --block hosts  --fresh
        --rounds n  --breadth n  --results n  --pages n    how far to search
        --no-fetch    read only the search results
        """
        with _plainly():
            target, given, question = self._read(line, cell, options.BRIEF)
            return self._keep(target, brief(question, **options.arguments(given)))

    @no_var_expand
    @line_magic
    def steer(self, line: str) -> None:
        """Tell the running research something: %steer [--session s] only lakes above 400 m"""
        with _plainly():
            given, words = options.split(line, {"session": str}, {})
            self._current.get(given.get("session")).steer(words)

    @no_var_expand
    @line_magic
    def ask(self, line: str) -> None:
        """Ask a follow-up: %ask [--session s] which is the deepest?

        The reply comes to the workbench and to s.answer, and %wait prints it.
        """
        with _plainly():
            given, words = options.split(line, {"session": str}, {})
            self._current.get(given.get("session")).ask(words)

    @no_var_expand
    @line_magic
    def wait(self, line: str) -> None:
        """Hold later cells until the research ends or pauses: %wait [--timeout seconds] [s]

        The table stays editable, unless --block is given or the line is indented.
        Interrupting the wait leaves the agents running.
        """
        with _plainly(), _interruptible():
            session, timeout = self._awaited(line)
            _tell_outcome(session.wait(timeout))

    async def waiting(self, line: str) -> None:
        """What a line of %wait is rewritten to."""
        with _plainly(), _interruptible():
            session, timeout = self._awaited(line)
            _tell_outcome(await asyncio.wait_for(session, timeout))

    @no_var_expand
    @line_magic
    def searchos(self, line: str) -> Any:
        """Sessions and settings. `%searchos help` lists the commands."""
        with _plainly():
            return self._subcommands.run(line)

    def _read(self, line: str, cell: str | None, known: options.Options) -> tuple[str | None, dict[str, Any], str]:
        """The variable to set, the options and the question. On a line, only `name =` names a variable."""
        match = TARGET.match(line)
        named = match if match and (cell is not None or match[0].endswith("=")) else None
        given, words = options.split(line[named.end() :] if named else line, known, self._variables)
        if cell is not None and words:
            raise BadInput(f"{words!r} is no option. In a cell magic, the question goes on the lines below.")
        return named[1] if named else None, given, words if cell is None else cell

    def _keep(self, target: str | None, result: Any) -> Any:
        if target:
            self._variables[target] = result
        return result

    def _awaited(self, line: str) -> tuple[Session, float | None]:
        known = {"timeout": options.number, "block": None}
        given, rest = options.split(line.partition("#")[0], known, self._variables)
        name, _, rest = rest.partition(" ")
        later, rest = options.split(rest, known, self._variables)
        if rest:
            raise BadInput("%wait takes a session's variable and --timeout seconds.")
        return self._current.get(name), (given | later).get("timeout")


def _tell_outcome(session: Session) -> None:
    print(
        f"{session.status.capitalize()}. {session.stop_reason or ''}".strip(), *filter(None, [session.answer]), sep="\n"
    )
