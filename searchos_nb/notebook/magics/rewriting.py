"""Rewrites our magics before IPython reads a cell.

IPython would take a question's final "?" as a request for help, and a magic cannot `await`.
"""

import re
import tokenize
from contextlib import suppress

WORDS = re.compile(r"(\s*(?:[\w.]+\s*=\s*)?)%(research|steer|ask|brief)\s+(.*?)\s*", re.DOTALL)
WAIT = re.compile(r"%wait\b(.*?)\s*", re.DOTALL)
CELL = re.compile(r"%%(research|brief)\b")
RUNS_ITS_BODY = re.compile(r"%%(time|timeit|prun|capture)\b")  # and cannot await it


def rewrite(lines: list[str]) -> list[str]:
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.startswith("#")), 0)
    if lines and CELL.match(lines[first]):
        return lines[first:]  # IPython sees a cell magic only on the first line
    if lines and lines[0].startswith("%%"):  # the body comes back here if it is Python
        blocks = RUNS_ITS_BODY.match(lines[0])
        return [re.sub(r"^%wait\b", "%wait --block", line) for line in lines] if blocks else lines
    done: list[str] = []
    for line in lines:
        rewritten = _rewrite(line)
        done.append(line if rewritten == line or _is_unfinished(done) else rewritten)
    return done


def _rewrite(line: str) -> str:
    if (match := WORDS.fullmatch(line)) and not match[3].endswith("\\"):  # IPython joins continued lines
        target, name, words = match.groups()
        return f"{target}get_ipython().run_line_magic({name!r}, {words!r})\n"
    # An indented %wait may be inside a plain function, so it blocks.
    if (match := WAIT.fullmatch(line)) and "--block" not in match[1]:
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
