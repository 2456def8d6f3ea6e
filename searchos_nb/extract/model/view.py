"""What a model is shown of pages: an outline and the parts that bear on the question, each with an id to point at."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from searchos_nb.extract.records import path_of
from searchos_nb.models import size
from searchos_nb.pages import Document, Field, Link, Passage, Table, TableRow
from searchos_nb.values import terms

Part = Table | Field | Passage | Link

CELL, FIELD, PASSAGE, WHOLE = 70, 300, 520, 2500  # the most characters shown of each
LINKS = 6
OPENING = 24  # parts from the top of a page, as room allows
WEAK = 0.3  # a part that scores under this share of the best is not worth its tokens


class Shown(NamedTuple):
    page: Document
    part: Part


@lru_cache(20_000)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _clip(text: str, most: int) -> str:
    text = text.replace("\n", " ⏎ ")
    return text if len(text) <= most else f"{text[:most]}…"


def _text_of(part: Part) -> str:
    match part:
        case Table():
            cells = " ".join(cell.text[:CELL] for row in part.rows[:200] for cell in row.cells)
            return f"{_label_of(part)} {cells}"
        case Field():
            return f"{path_of(part)} {part.value.text[:2000]}"
        case Passage():
            return f"{' '.join(part.headings[-1:])} {part.text[:4000]}"
    return part.text


def _label_of(part: Part) -> str:
    if isinstance(part, Table):
        return " ".join((*part.headings[-2:], part.caption, *part.headers))
    return path_of(part) if isinstance(part, Field) else ""


def _prose(page: Document) -> list[Passage]:
    """The passages, less those that only repeat a field's label or its short value."""
    spans = sorted(
        (field.span.start, field.span.end if len(field.value.text) <= FIELD else field.value.span.start)
        for field in page.fields
    )

    def repeats(passage: Passage) -> bool:
        before = bisect_right(spans, (passage.span.start, math.inf))
        return before > 0 and passage.span.end <= spans[before - 1][1] and passage.kind != "heading"

    return [passage for passage in page.passages if passage.kind != "title" and not repeats(passage)]


class View:
    def __init__(self, wanted: Iterable[str], name: str = "") -> None:
        """`wanted` holds a phrase for each thing sought; each gets its share of the room. `name` is the row's."""
        self.parts: dict[str, Shown] = {}
        self._wanted = [found for phrase in wanted if (found := _terms(phrase))]
        self._name = _terms(name)

    def show(self, page: Document, room: int, *, links: bool = False) -> str:
        title = next((f"[{self._name_part(page, p)}] " for p in page.passages[:1] if p.kind == "title"), "")
        head = f"PAGE {_clip(page.url, 200)}\n{title}Title: {_clip(page.title, 200)}"
        outline = self._outline(page, room // 4)
        room -= size(head) + size(outline)
        chosen: list[tuple[Part, str]] = []
        for place, part in enumerate(self._ranked(page)):
            text = self._render(part, room, whole=place < 2)
            if size(text) < room and not (len(text) > 60 and any(text[-60:] in shown for _, shown in chosen)):
                chosen.append((part, text))
                room -= size(text) + 8
            if room < 80:
                break
        chosen.sort(key=lambda pair: pair[0].span.start)
        lines, heading = [head, outline], None
        for part, text in chosen:
            under = " > ".join(getattr(part, "headings", ())[-2:])
            if under != heading and not (isinstance(part, Passage) and part.kind == "heading"):
                lines.append(f"# {_clip(under, 120)}" if under else "")
            heading = under
            lines.append(f"[{self._name_part(page, part)}] {text}")
        if links:
            lines += [
                f"[{self._name_part(page, k)}] {_clip(k.text, 60)} <{_clip(k.url, 160)}>" for k in self._links(page)
            ]
        return "\n".join(filter(None, lines))

    def excerpt(self, page: Document, room: int) -> str:
        """The page's two best parts, for a glance."""
        texts = (self._render(part, room) for part in self._ranked(page)[:2])
        return f"<{page.url}> has: " + _clip(" / ".join(texts), room)

    def _name_part(self, page: Document, part: Part) -> str:
        name = f"{type(part).__name__[0]}{len(self.parts) + 1}"
        self.parts[name] = Shown(page, part)
        return name

    def _outline(self, page: Document, room: int) -> str:
        labels = [(field.span.start, (*field.parents, field.label)[0]) for field in page.fields]
        headings = [(passage.span.start, passage.text) for passage in page.passages if passage.kind == "heading"]
        names = dict.fromkeys(_clip(name, 40) for _, name in sorted(labels + headings))
        return f"Outline: {'; '.join(names)}".encode()[:room].decode(errors="ignore") if names else ""

    def _scorer(self, parts: list[Part]) -> Callable[[Part, frozenset[str]], float]:
        counts = Counter(term for part in parts for term in _terms(_text_of(part)))

        def weight(found: frozenset[str]) -> float:
            return sum(math.log(1 + len(parts) / counts[term]) for term in found if counts[term])

        def score(part: Part, wanted: frozenset[str]) -> float:
            held = _terms(_text_of(part))
            named = 2 if self._name and self._name <= held else 1
            return named * (weight(wanted & held) + 1.5 * weight(wanted & _terms(_label_of(part))))

        return score

    def _ranked(self, page: Document) -> list[Part]:
        """The best part for each wanted thing, then the second best for each, and so on; then the rest."""
        parts: list[Part] = [*page.tables, *page.fields, *_prose(page)]
        score = self._scorer(parts)
        places: dict[int, tuple[float, float]] = {}
        for wanted in (*self._wanted, self._name):
            scored = sorted(((-s, at) for at, part in enumerate(parts) if (s := score(part, wanted))))
            for rank, (points, at) in enumerate(scored[:12]):
                if points <= scored[0][0] * WEAK:
                    places[at] = min(places.get(at, (math.inf, 0)), (rank, points))
        # Tables are worth showing whatever their words, and a page's opening says what it is about.
        for rank, at in enumerate(at for at, part in enumerate(parts) if isinstance(part, Table)):
            places[at] = min(places.get(at, (math.inf, 0)), (3 + rank, 0))
        for rank, at in enumerate(sorted(range(len(parts)), key=lambda at: parts[at].span.start)[:OPENING]):
            places[at] = min(places.get(at, (math.inf, 0)), (2 + rank / 2, 0))
        return [parts[at] for at in sorted(places, key=places.__getitem__)]

    def _links(self, page: Document) -> list[Link]:
        links: list[Part] = list(
            {link.url: link for link in page.links if link.text and not link.url.startswith(f"{page.url}#")}.values()
        )
        score, wanted = self._scorer(links), frozenset[str]().union(*self._wanted, self._name)
        best = sorted(links, key=lambda link: -score(link, wanted))[:LINKS]
        return [link for link in best if isinstance(link, Link) and score(link, wanted)]

    def _render(self, part: Part, room: int, *, whole: bool = False) -> str:
        """The best matches are shown `whole`, within reason: a list in one paragraph is no use cut short."""
        if isinstance(part, Table):
            return self._table(part, room // 2 if whole else room // 3)
        most = max(PASSAGE, min(WHOLE, room // 2)) if whole else PASSAGE
        if isinstance(part, Field):
            return f"{path_of(part)}: {self._excerpt(part.value.text, most if whole else FIELD)}"
        kind = part.kind if isinstance(part, Passage) else ""
        return {"heading": "HEADING ", "item": "• "}.get(kind, "") + self._excerpt(part.text, most)

    def _excerpt(self, text: str, most: int) -> str:
        if len(text) <= most:
            return _clip(text, most)
        wanted = frozenset[str]().union(*self._wanted)
        windows = ((start, _terms(text[start : start + most])) for start in range(0, min(len(text), 50_000), most // 2))
        start, _ = max(windows, key=lambda pair: len(wanted & pair[1]) + 2 * len(self._name & pair[1]))
        return "…" * (start > 0) + _clip(text[start:], most)

    def _table(self, table: Table, room: int) -> str:
        def line(row: TableRow) -> str:
            group = f"({_clip(row.group.text, 40)}) " if row.group else ""
            return "  " + group + " | ".join(_clip(cell.text, width) for cell in row.cells)

        width = min(CELL, max(12, room // max(1, len(table.headers))))  # a wide table is shown, however narrowly
        headers = " | ".join(f"{place}: {_clip(header, CELL)}" for place, header in enumerate(table.headers))
        rows, count = table.rows, len(table.rows)
        named = [at for at, row in enumerate(rows[:2000]) if self._name and self._name <= _terms(line(row))][:3]
        # The ends hold totals and notes, and a spread shows how irregular the cells are.
        order = dict.fromkeys([*named, 0, 1, count - 1, *range(2, count, max(1, count // 6)), *range(min(count, 40))])
        shown: dict[int, str] = {}
        for at in (at for at in order if 0 <= at < count):
            room -= size(text := line(rows[at]))
            if room < 0 and len(shown) >= 2:
                break
            shown[at] = text
        lines = (text if at == 0 or at - 1 in shown else f"  …\n{text}" for at, text in sorted(shown.items()))
        return "\n".join([f"TABLE {_clip(table.caption, 120)} ({count} rows) {headers}", *lines])
