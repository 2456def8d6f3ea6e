"""%research, %steer, %ask, %wait, %brief and %searchos, and the rewriting of their lines before IPython reads them.

They do only what the public API can.
"""

import asyncio
import re
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, line_magic, magics_class, no_var_expand

from searchos_nb.errors import BadInput, SearchOSError
from searchos_nb.notebook import magic_options
from searchos_nb.notebook.subcommands import CurrentSession, Subcommands, complete_options, complete_searchos
from searchos_nb.session import Session, research
from searchos_nb.session.briefing import brief

TARGET = re.compile(r"\s*([^\W\d]\w*)\s*(?:=|(?=\s--)|$)")
WAKE_INTERVAL = 0.1  # seconds

MAGIC_WITH_TEXT = re.compile(r"(\s*(?:[\w.]+\s*=\s*)?)%(research|steer|ask|brief)\s+(.*?)\s*", re.DOTALL)
WAIT_MAGIC = re.compile(r"%wait\b(.*?)\s*", re.DOTALL)
CELL_MAGIC = re.compile(r"%%(research|brief)\b")
RUNS_ITS_BODY = re.compile(r"%%(time|timeit|prun|capture)\b")  # and cannot await it

RESEARCH_MAGIC = r"^(.*=\s*)?%%?research\b"


@contextmanager
def _as_usage_errors() -> Iterator[None]:
    """Turn our errors into UsageError, which IPython shows as one line with no traceback."""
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
    """The IPython magics that start, steer, question and manage research from a notebook's cells."""

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._variables = shell.user_ns
        self._current = CurrentSession(shell.user_ns)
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
        --usd n  --tokens n  --calls n  --searches n  --seconds n    hard limits
        --draft    show the plan, and wait for Start
        --fresh    start again, rather than attach to the session of the same call

        Options may also follow the question. A value of $name is that Python variable.
        The question is taken as typed.
        """
        with _as_usage_errors():
            target, given, question = self._parse_call(line, cell, magic_options.RESEARCH)
            session = research(question, **magic_options.to_arguments(given))
        self._current.set(session)
        return self._assign(target, session)  # type: ignore[no-any-return]

    @no_var_expand
    @line_cell_magic
    def brief(self, line: str, cell: str | None = None) -> Any:
        """Survey a topic in cited sentences, with no model and no key.

        b = %brief [options] question

        --sources "a, b"  --allow hosts  --block hosts  --fresh
        --rounds n  --breadth n  --results n  --pages n    how far to search
        --no-fetch    read only the search results
        """
        with _as_usage_errors():
            target, given, question = self._parse_call(line, cell, magic_options.BRIEF)
            return self._assign(target, brief(question, **magic_options.to_arguments(given)))

    @no_var_expand
    @line_magic
    def steer(self, line: str) -> None:
        """Tell the running research something: %steer [--session s] only lakes above 400 m"""
        with _as_usage_errors():
            given, words = magic_options.take_options(line, {"session": str}, {})
            self._current.get(given.get("session")).steer(words)

    @no_var_expand
    @line_magic
    def ask(self, line: str) -> None:
        """Ask a follow-up: %ask [--session s] which is the deepest?

        The reply comes to the workbench and to s.answer, and %wait prints it.
        """
        with _as_usage_errors():
            given, words = magic_options.take_options(line, {"session": str}, {})
            self._current.get(given.get("session")).ask(words)

    @no_var_expand
    @line_magic
    def wait(self, line: str) -> None:
        """Hold later cells until the research ends or pauses: %wait [--timeout seconds] [s]

        The table stays editable, unless --block is given or the line is indented.
        Interrupting the wait leaves the agents running.
        """
        with _as_usage_errors(), _interruptible():
            session, timeout = self._parse_wait(line)
            _print_outcome(session.wait(timeout))

    async def waiting(self, line: str) -> None:
        """Wait as %wait does, but without blocking the kernel. A line of %wait is rewritten to await this."""
        with _as_usage_errors(), _interruptible():
            session, timeout = self._parse_wait(line)
            waiting = asyncio.ensure_future(asyncio.wait_for(session, timeout))
            try:
                # ipykernel takes an interrupt without waking its loop, so it is acted on only at the next wake-up.
                while not waiting.done():
                    await asyncio.wait([waiting], timeout=WAKE_INTERVAL)
            finally:
                waiting.cancel()
            _print_outcome(waiting.result())

    @no_var_expand
    @line_magic
    def searchos(self, line: str) -> Any:
        """Sessions and settings. `%searchos help` lists the commands."""
        with _as_usage_errors():
            return self._subcommands.run(line)

    def _parse_call(
        self, line: str, cell: str | None, known: magic_options.Options
    ) -> tuple[str | None, dict[str, Any], str]:
        """The variable to set, the options and the question. On a line, only `name =` names a variable."""
        match = TARGET.match(line)
        named = match if match and (cell is not None or match[0].endswith("=")) else None
        given, words = magic_options.take_leading(line[named.end() :] if named else line, known, self._variables)
        if cell is not None and words:
            raise BadInput(f"{words!r} is no option. In a cell magic, the question goes on the lines below.")
        later, question = magic_options.take_trailing(words if cell is None else cell, known, self._variables)
        return named[1] if named else None, given | later, question

    def _assign(self, target: str | None, result: Any) -> Any:
        if target:
            self._variables[target] = result
        return result

    def _parse_wait(self, line: str) -> tuple[Session, float | None]:
        known = {"timeout": magic_options.parse_number, "block": None}
        given, rest = magic_options.take_leading(line.partition("#")[0], known, self._variables)
        name, _, rest = rest.partition(" ")
        later, rest = magic_options.take_leading(rest, known, self._variables)
        if rest:
            raise BadInput("%wait takes a session's variable and --timeout seconds.")
        return self._current.get(name), (given | later).get("timeout")


def _print_outcome(session: Session) -> None:
    print(f"{session.status.capitalize()}. {session.stop_reason or ''}".strip())
    if answer := session.answer:
        print(answer)


def rewrite_cell(lines: list[str]) -> list[str]:
    """Rewrite a cell's magics before IPython reads it.

    IPython would take a question's final "?" as a request for help, and a magic cannot `await`.
    """
    first = next((number for number, line in enumerate(lines) if line.strip() and not line.startswith("#")), 0)
    if lines and CELL_MAGIC.match(lines[first]):
        return lines[first:]  # IPython sees a cell magic only on the first line
    if lines and lines[0].startswith("%%"):  # the body comes back here if it is Python
        blocks = RUNS_ITS_BODY.match(lines[0])
        return [re.sub(r"^%wait\b", "%wait --block", line) for line in lines] if blocks else lines
    done: list[str] = []
    for line in lines:
        rewritten = _rewrite_line(line)
        done.append(line if rewritten == line or _is_unfinished(done) else rewritten)
    return done


def _rewrite_line(line: str) -> str:
    if (match := MAGIC_WITH_TEXT.fullmatch(line)) and not match[3].endswith("\\"):  # IPython joins continued lines
        target, name, words = match.groups()
        return f"{target}get_ipython().run_line_magic({name!r}, {words!r})\n"
    # An indented %wait may be inside a plain function, so it blocks.
    if (match := WAIT_MAGIC.fullmatch(line)) and "--block" not in match[1]:
        return f"await get_ipython().magics_manager.registry['SearchOSMagics'].waiting({match[1]!r})\n"
    return line


def _is_unfinished(lines: list[str]) -> bool:
    """Whether the next line is inside a string or a bracket, where it is no magic."""
    python = (line for line in lines if not line.lstrip().startswith(("%", "!")))
    with suppress(SyntaxError):
        try:
            list(tokenize.generate_tokens(python.__next__))
        except tokenize.TokenError as error:
            return "EOF in multi-line" in str(error)
    return False


def register(shell: InteractiveShell) -> None:
    """Add the magics, their rewriting and their tab completion to a shell."""
    shell.register_magics(SearchOSMagics(shell))
    if rewrite_cell not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(rewrite_cell)
        shell.set_hook("complete_command", complete_searchos, str_key="%searchos")  # type: ignore[no-untyped-call]
        shell.set_hook("complete_command", complete_options, re_key=RESEARCH_MAGIC)  # type: ignore[no-untyped-call]
