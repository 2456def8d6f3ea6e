"""What a judge is shown of a page: all of a short one, and of a long one its outline and its best lines."""

import heapq
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from searchos_nb import llm
from searchos_nb.extract.lines import Line, Lines
from searchos_nb.pages import Document, Link, Span
from searchos_nb.text import fold, rarity, terms

Scores = NDArray[np.float64]
Seed = tuple[float, int, int]  # a line's priority, its number, and how many characters around it are worth showing

LINE_OVERHEAD = 7  # characters of a line's id and its end
NEAR = 25  # lines: wanted things that stand this close are probably in one statement or section
BEST_LINES = 4  # for each wanted thing
MIN_PRIORITY = 0.15
OWN_LINES, COMMON_NAME = 6, 40  # lines that have a row's name
MAX_LABEL_LENGTH = 40  # characters
FIRST_WORDS = 5  # of a line, where its label stands
AROUND_A_MATCH, AROUND_A_NAME, AROUND_THE_OPENING, AROUND_A_LIST = 160, 300, 450, 4000  # characters
SHARE_FOR_OUTLINE = 0.08
MENU_LINKS = 4

_PHRASES = re.compile(r"[,;，；、|]")


@dataclass(frozen=True)
class Focus:
    """What to show of a long page."""

    wanted: tuple[str, ...] = ()  # for each thing sought, the phrases that may label it, parted by commas or semicolons
    names: tuple[str, ...] = ()  # rows to find on the page
    words: tuple[str, ...] = ()  # that the judge asked to find, with alternatives parted by "|"
    lines: tuple[tuple[int, int], ...] = ()  # that it asked to see
    clauses: tuple[str, ...] = ()  # as `words`, for each yes/no: a "no" needs every line that has them
    queries: tuple[str, ...] = ()  # that found the page
    figures: bool = False  # what is sought has digits in it
    listing: bool = False  # rows are sought, so lists are shown at length
    addresses: bool = False  # links are shown with their addresses


@dataclass(frozen=True)
class Excerpt:
    """The text that a judge is shown of a page, with the numbers of the lines in it."""

    text: str
    numbers: frozenset[int]  # of the lines that it shows


@dataclass
class _Index:
    """By word, the lines that have it, that begin with it, and that stand under it."""

    lengths: Scores  # of each line, in words
    own: dict[str, list[int]] = field(default_factory=dict)
    leading: dict[str, list[int]] = field(default_factory=dict)
    inherited: dict[str, list[int]] = field(default_factory=dict)


class PageView:
    """Makes excerpts of one page, by choosing the lines that best fit what is sought in the room allowed."""

    def __init__(self, page: Document) -> None:
        self.page = page
        self.lines = Lines(page)
        self._texts = [self.lines.text(line) for line in self.lines.all]

    def excerpt(self, letter: str, focus: Focus, room: int) -> Excerpt:
        """What to show of the page, in about `room` characters.

        Each line begins with its id, which is the page's `letter` and its number.
        """
        count = len(self._texts)
        whole = (
            not focus.lines and len(self.page.text) <= room and sum(self._cost(n, focus) for n in range(count)) <= room
        )
        numbers = (
            set(range(count)) if whole else self._choose(self._seeds(focus), focus, int(room * (1 - SHARE_FOR_OUTLINE)))
        )
        shown = []
        for number in sorted(numbers):
            shown += ["…"] if number and number - 1 not in numbers else []
            if (text := self._render(number, letter, focus)).strip(" |"):
                shown.append(f"{letter}{number} {text}")
        if len(numbers) < count:
            shown.append(f"… The last line is {letter}{count - 1}.")
            shown.append(self._outline(letter, numbers, focus, int(room * SHARE_FOR_OUTLINE)) if room >= 1000 else "")
        shown += self._account(letter, focus, numbers)
        if not (whole or focus.listing or focus.words or focus.lines):
            lacking = (
                text for text in focus.wanted if not any(self._score(p).max() > 0.1 for p in _PHRASES.split(text))
            )
            shown += [f"No line has words like {text!r}." for text in lacking]
        if focus.listing or focus.addresses:
            shown += [f"Link: {link.text[:60]} <{link.url}>" for link in self._menu_links(focus)]
        shown += self.page.shortfalls
        if self.page.next_url:
            shown.append(f"Next page: <{self.page.next_url}>")
        return Excerpt("\n".join(filter(None, shown)), frozenset(numbers))

    def lines_around(self, number: int, room: int) -> str:
        """A line with those that give it its meaning, and its neighbours as far as there is room."""
        numbers = sorted(self._choose([(1, number, AROUND_A_MATCH)], Focus(), room))
        return "\n".join(f" {'>' if n == number else ' '} {self._render(n, '', Focus())}" for n in numbers)

    # Choosing lines

    def _choose(self, seeds: Iterable[Seed], focus: Focus, room: int) -> set[int]:
        """Take the best line, then offer its neighbours at a lower priority, until the room is used."""
        queue = [(-priority, number, reach) for priority, number, reach in seeds]
        heapq.heapify(queue)
        chosen: set[int] = set()
        spread: dict[int, int] = {}
        while queue and -queue[0][0] >= MIN_PRIORITY and room > 0:
            priority, number, reach = heapq.heappop(queue)
            if not 0 <= number < len(self._texts) or spread.get(number, -1) >= reach:
                continue
            new = {number, *self.lines.all[number].above} - chosen
            if (cost := sum(self._cost(line, focus) for line in new)) > room and chosen:
                continue
            chosen = chosen | new
            room = room - cost
            spread[number] = reach
            for neighbour, share in ((number + 1, 1), (number - 1, 0.5)) if reach else ():  # a value follows its label
                if 0 <= neighbour < len(self._texts):
                    distance = min(len(self._texts[neighbour]), 200) + LINE_OVERHEAD
                    if neighbour > number and len(self._texts[number]) <= MAX_LABEL_LENGTH:  # it says nothing alone
                        distance = min(distance, MAX_LABEL_LENGTH)
                    heapq.heappush(queue, (priority * math.exp(-distance / (reach * share)), neighbour, reach))
        return chosen

    def _seeds(self, focus: Focus) -> Iterator[Seed]:
        for first, last in focus.lines:
            yield from ((3, number, 0) for number in range(first, min(last + 1, len(self._texts))))
        reach = AROUND_A_LIST if focus.listing else AROUND_A_MATCH
        wanted, together = self._wanted_scores(focus)
        if focus.words or focus.clauses:  # a "no such clause" quotes the first line
            yield 3, 0, 0
        for words in focus.words:
            best_first = sorted(self._matching(words), key=lambda number: -together[number])
            yield from ((2 / (1 + rank / 10), n, 2 * AROUND_A_MATCH) for rank, n in enumerate(best_first))
            if not (best_first or focus.lines):
                yield from _best(np.max([self._score(phrase) for phrase in words.split("|")], axis=0), AROUND_A_MATCH)
        # What the judge asked for comes instead of what it has seen already.
        weight = 0 if focus.lines else 0.3 if focus.words else 1
        # A name that stands all over the page says nothing of where to look.
        named = [scores for scores in map(self._score, focus.names) if (scores > 0.35).sum() <= COMMON_NAME]
        # Where each row has its own few lines, a label elsewhere on the page is another entity's.
        elsewhere = 0.4 if named and all(0 < (scores > 0.5).sum() <= OWN_LINES for scores in named) else 1
        guesses = [(0.7 * elsewhere, self._opening, AROUND_THE_OPENING)]
        guesses += [(p * elsewhere, n, r) for scores in wanted for p, n, r in _best(scores * (0.3 + together), reach)]
        for scores in named:
            guesses += _best(scores * (0.3 + together), max(reach, AROUND_A_NAME))
            below = _nearby(scores, before=NEAR // 2, after=0)
            guesses += [seed for labels in wanted for seed in _best(labels * below**2, reach)[:1]]
        for words in focus.clauses:
            guesses += [(0.8 / (1 + rank / 10), n, AROUND_A_MATCH) for rank, n in enumerate(self._matching(words))]
        if focus.listing:  # a table is worth a glance whatever its words
            headers = (number for number, line in enumerate(self.lines.all) if line.kind == "header")
            guesses += [(0.3 + together[n] / 2, n + 1, AROUND_THE_OPENING) for n in headers]
        yield from ((priority * weight, number, around) for priority, number, around in guesses)

    def _wanted_scores(self, focus: Focus) -> tuple[list[Scores], Scores]:
        """How well each line labels each wanted thing, and how much of all that is wanted stands near it."""
        phrases = [[self._score(part) for part in _PHRASES.split(text)] for text in focus.wanted]
        found = [_nearby(scores, NEAR, NEAR) for each in phrases for scores in each if scores.any()]
        together = np.mean(found, axis=0) if found else np.zeros(len(self._texts))
        bonus = np.where(self._has_figure, 1, 0.5) if focus.figures else 1
        # The phrases add up, or a section's title or one common word would outrank the line with the whole label.
        return [np.sum(each, axis=0) * bonus for each in phrases], together

    def _score(self, phrase: str) -> Scores:
        """From 0 to 1 for each line: how much of the phrase it has, rare words first, and whether as its label."""
        count = len(self._texts)
        index = self._index
        wanted = set(_words(phrase))
        held = np.zeros(count)
        matched = np.zeros(count)
        leading = np.zeros(count)
        total = 0.0
        for term in wanted:
            weight = rarity(len(index.own.get(term, ())), count)
            share = np.zeros(count)
            share[index.inherited.get(term, [])] = 0.6
            share[index.own.get(term, [])] = 1
            leading[index.leading.get(term, [])] += 0.8 / len(wanted)
            held = held + weight * share
            matched = matched + (share == 1)
            total = total + weight
        as_label = np.maximum(np.minimum(1, matched / index.lengths), leading**2)
        return np.asarray((held / total) ** 2 * (0.4 + 0.6 * as_label)) if total else held

    @cached_property
    def _index(self) -> _Index:
        found = [_words(text) for text in self._texts]
        index = _Index(np.array([max(1, sum(map(str.isalpha, set(held)))) for held in found], dtype=float))
        for number, line in enumerate(self.lines.all):
            above = {term for other in line.above for term in found[other]}
            for lines, held in (
                (index.own, found[number]),
                (index.leading, found[number][:FIRST_WORDS]),
                (index.inherited, above),
            ):
                for term in set(held):
                    lines.setdefault(term, []).append(number)
        return index

    @cached_property
    def _has_figure(self) -> NDArray[np.bool_]:
        digits = np.array([bool(re.search(r"\d", text)) for text in self._texts] + [False])
        return np.asarray(digits[:-1] | digits[1:])

    @cached_property
    def _opening(self) -> int:
        """The line that repeats the title, where the page's own matter begins after its menus."""
        title = {term for term in terms(self.page.title) if not term.isdecimal()}

        def fit(number: int) -> float:
            held = set(terms(self._texts[number]))
            return (
                len(title & held) / max(1, len(title | held)) * (2 if self.lines.all[number].kind == "heading" else 1)
            )

        best = max(range(1, min(400, len(self._texts))), key=fit, default=0)
        return best if best and fit(best) > 0.25 else 0

    def _matching(self, words: str) -> list[int]:
        phrases = [" ".join(fold(phrase).split()) for phrase in words.split("|") if phrase.strip()]
        return [n for n, text in enumerate(self._folded) if any(phrase in text for phrase in phrases)]

    @cached_property
    def _folded(self) -> list[str]:
        return [" ".join(fold(text).split()) for text in self._texts]

    # Writing them out

    def _cost(self, number: int, focus: Focus) -> int:
        return llm.utf8_size(self._render(number, "A", focus)) + LINE_OVERHEAD

    def _render(self, number: int, letter: str, focus: Focus) -> str:
        line = self.lines.all[number]
        if line.kind == "header" and line.table:
            return self._header(line, letter, focus)
        text = " | ".join(self._linked(piece, focus) for piece in line.pieces)
        text = re.sub(r"\s*\n\s*", " ⏎ ", re.sub(r"(?<=[:：])\s*\n", " ", text.strip()))
        parents = line.field.parents if line.field else ()
        return ("# " if line.kind == "heading" else "") + " > ".join((*parents, text))

    def _header(self, line: Line, letter: str, focus: Focus) -> str:
        assert line.table
        table = line.table
        headers = [f"{n}:{text}" for n, text in enumerate(table.headers, 1)] if focus.listing else table.headers
        last = self.lines.number_at(table.rows[-1].span.end - 1)
        return " ".join(f"TABLE to {letter}{last}: {table.caption} {' | '.join(headers)}".split())

    def _linked(self, span: Span, focus: Focus) -> str:
        text, at = self.page.text, span.start
        parts = []
        for link in self.lines.links_in(span):
            if link.span.start >= at and link.span.end <= span.end and link.url.partition("#")[0] != self.page.url:
                address = f"({short_address(link.url, self.page.url)})" if focus.addresses else ""
                parts += [text[at : link.span.start], f"[{text[link.span.start : link.span.end]}]{address}"]
                at = link.span.end
        return "".join([*parts, text[at : span.end]])

    def _account(self, letter: str, focus: Focus, shown: Collection[int]) -> Iterator[str]:
        """Whether all that the judge asked for is there, so that it can tell when a page has been read through."""
        is_cut = len(shown) < len(self._texts)
        for words in focus.words or (focus.clauses if is_cut else ()):
            matching = self._matching(words)
            if left := [f"{letter}{number}" for number in matching if number not in shown]:
                yield f"{len(left)} more lines have the words {words!r}: {' '.join(left[:12])}"
            else:
                yield (
                    f"Every line with the words {words!r} is shown."
                    if matching
                    else f"No line has the words {words!r}."
                )
        for first, last in focus.lines:
            if cut := [number for number in range(first, min(last + 1, len(self._texts))) if number not in shown]:
                yield f"There was no room from {letter}{cut[0]} on."

    def _outline(self, letter: str, shown: Collection[int], focus: Focus, room: int) -> str:
        """The headings and tables that are not shown, as far as there is room, those near what is wanted first."""
        together = self._wanted_scores(focus)[1]
        parts = [n for n, line in enumerate(self.lines.all) if line.kind in ("heading", "header") and n not in shown]
        parts = [number for number in parts if self._texts[number].strip(" |")]
        names: dict[int, str] = {}
        for number in sorted(parts, key=lambda number: -together[number]):
            name = f"{letter}{number} {' '.join(self._texts[number].strip(' |').split())[:40]}"
            if (room := room - llm.utf8_size(name) - 2) < 0:
                break
            names[number] = name
        more = "; …" if len(names) < len(parts) else ""
        return f"Not shown: {'; '.join(name for _, name in sorted(names.items()))}{more}" if names else ""

    def _menu_links(self, focus: Focus) -> Iterable[Link]:
        """The likeliest links that stand in no line: those of menus, and icons, which only their address describes."""
        wanted = set(terms(" ".join((*focus.wanted, *focus.names, *focus.words, *focus.queries))))
        menu = {link.url: link for link in self.page.links if link.span.start == link.span.end}.values()
        described = (
            (set(terms(link.text or link.url.rstrip("/").rpartition("/")[2].replace(".", " "))), link) for link in menu
        )
        fits = [(len(wanted & held), link) for held, link in described if 2 * len(wanted & held) >= len(held) > 0]
        return [link for _, link in sorted(fits, key=lambda pair: -pair[0])[:MENU_LINKS]]


def _words(text: str) -> list[str]:
    """The terms of a line. A page's data labels its values as programs do: "totalTime" is "total time"."""
    return terms(re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})", " ", text))


def short_address(url: str, page: str) -> str:
    """A link's address without its host, where that is the page's own."""
    origin = "{0.scheme}://{0.netloc}/".format(urlsplit(page))
    return url[len(origin) - 1 :] if url.startswith(origin) else url


def _nearby(scores: Scores, before: int, after: int) -> Scores:
    """For each line, the best score among the lines around it."""
    if not len(scores):
        return scores
    return np.asarray(sliding_window_view(np.pad(scores, (before, after)), before + after + 1).max(axis=1))


def _best(scores: Scores, reach: int) -> Sequence[Seed]:
    """The best few lines. Even a weak best is worth a look, but not as much as a strong one."""
    top = [int(number) for number in np.argsort(-scores, kind="stable")[:BEST_LINES] if scores[number] > 0]
    strength = min(1, 0.4 + 2 * scores[top[0]]) / scores[top[0]] if top else 0
    return [(float(scores[number] * strength / (1 + rank / 2)), number, reach) for rank, number in enumerate(top)]
