"""A recipe's pick for one column, with all that must be the same for it to answer another question."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from searchos_nb.extract import Check, Goal, Pick, Recipe, apply
from searchos_nb.extract.recipes import tables_like
from searchos_nb.extract.records import TITLE, path_of
from searchos_nb.pages import Document
from searchos_nb.values import Column, Condition, identity, terms, unit_of, words

_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
# A column so named leaves it to the question to say of what.
_VAGUE = "year date time name value number amount total count rank score type status 年份 日期 时间 名称 数量 排名 类型"


class Lesson(Struct, frozen=True, omit_defaults=True):
    layout: Recipe  # with no picks
    column: Column
    pick: Pick
    about: tuple[str, ...]  # the words of the key's names, which say what kind of thing a row is
    key: tuple[tuple[Column, Pick], ...] = ()  # of a table that lists many rows
    cues: tuple[str, ...] = ()  # words that would tell this pick from its neighbours on the page
    asked: tuple[str, ...] = ()  # those of them that the question used, and its years
    within: tuple[str, ...] | None = None  # for a vague column, the question's words; a later one may add none
    by_model: bool = False

    def holds(self, goal: Goal, said: frozenset[str]) -> bool:
        is_narrowed = self.within is not None and not said.issubset(self.within)
        return self.about == _about(goal) and self.asked == _asked(self.cues, said) and not is_narrowed

    def is_part_of(self, recipe: Recipe) -> bool:
        here, there = ((one.host, one.shape, one.headers, one.under) for one in (self.layout, recipe))
        return here == there and self.pick in recipe.picks.values()


def question_words(goal: Goal, names: Iterable[str]) -> frozenset[str]:
    """What the user said beyond naming the columns and the rows."""
    said = " ".join((goal.question, *goal.plan.guidance))
    named = " ".join((*(column.name for column in goal.plan.columns.values()), *names))
    return frozenset(terms(said) + _YEAR.findall(said)).difference(terms(named))


def draw(recipe: Recipe, name: str, goal: Goal, said: frozenset[str], page: Document, by_model: bool) -> Lesson | None:
    """The lesson in a recipe for one column. None if the recipe chose its records for this question alone."""
    lists = recipe.lists(goal.key)
    if recipe.nth is not None or (lists and not (recipe.shape == "table" and page.title)):
        return None
    layout = structs.replace(recipe, order=None, limit=None)
    if lists:  # a site's tables of different things often share their headers, so this one is known by its page
        on_page = Check(Pick(TITLE), Column("Title"), Condition("Title", "=", page.title))
        layout = structs.replace(layout, checks=(on_page,))
    keys = [
        tuple(identity(sighting.claims[column].value) for column in goal.key if column in sighting.claims)
        for sighting in apply(layout, page, goal.columns, goal.key)
    ]
    if not keys or len(set(keys)) != len(keys):  # an entity has several records, and the question picked one
        return None
    column, pick = goal.columns[name], recipe.picks[name]
    cues = _cues(layout, column, pick, page)
    return Lesson(
        structs.replace(layout, picks={}, limit=None if lists or recipe.shape == "page" else 1),
        column,
        pick,
        _about(goal),
        tuple((goal.columns[part], recipe.picks[part]) for part in goal.key if part in recipe.picks),
        cues,
        _asked(cues, said),
        tuple(sorted(said)) if _is_vague(column) else None,
        by_model,
    )


def to_recipes(lessons: Sequence[Lesson], goal: Goal, said: frozenset[str]) -> list[Recipe]:
    """The lessons that hold for this goal, as few recipes with its column ids."""
    ids = {_meaning(column): name for name, column in goal.columns.items()}
    # A judge decides which rows qualify. Where they are being sought, a listing would add them all.
    may_list = goal.plan.rows_given or goal.table is not goal.plan.main
    drafts: list[tuple[tuple[object, ...], Recipe]] = []
    for lesson in lessons:
        name = ids.get(_meaning(lesson.column))
        key = {ids.get(_meaning(column), ""): pick for column, pick in lesson.key}
        if name is None or name in goal.key or not lesson.holds(goal, said):
            continue
        if key and not (may_list and key.keys() == set(goal.key)):
            continue
        frame = lesson.layout, key
        if any(theirs == frame and recipe.picks.get(name) == lesson.pick for theirs, recipe in drafts):
            continue
        recipe = next((recipe for theirs, recipe in drafts if theirs == frame and name not in recipe.picks), None)
        if recipe is None:
            drafts.append((frame, recipe := structs.replace(lesson.layout, picks=dict(key))))
        recipe.picks[name] = lesson.pick
    return [recipe for _, recipe in drafts]


def is_same(a: Lesson, b: Lesson) -> bool:
    here, there = ((one.layout, one.pick, _meaning(one.column), one.about, one.asked, one.within) for one in (a, b))
    return here == there


def _about(goal: Goal) -> tuple[str, ...]:
    return tuple(sorted(terms(" ".join(goal.columns[column].name for column in goal.key))))


def _is_vague(column: Column) -> bool:
    return not (column.description or column.label) and all(word in _VAGUE.split() for word in words(column.name))


def _meaning(column: Column) -> tuple[object, ...]:
    unit = unit_of(column) or ""
    name = frozenset(terms(column.name)).difference(terms(unit)) or column.name
    return name, column.type, unit, frozenset(terms(column.description)), column.label


def _asked(cues: tuple[str, ...], said: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(word for word in said if word in cues or _YEAR.fullmatch(word)))


def _cues(layout: Recipe, column: Column, pick: Pick, page: Document) -> tuple[str, ...]:
    """Where a page has "Population, city" and "Population, metro", a question's "metro" decides between them."""
    if layout.shape == "table":
        labels = dict(zip(map(str, range(len(layout.headers))), layout.headers, strict=True))
    else:
        labels = {path: path for path in map(path_of, page.fields)}
    own, name = set(terms(labels.get(pick.slot, ""))), set(terms(column.name))
    others = [set(terms(label)) for slot, label in labels.items() if slot != pick.slot]
    cues = {word for other in others if other & (own | name) for word in other ^ own}
    cues.update(terms(" ".join(_choices(layout, pick, page))))
    return tuple(sorted(cues - name))


def _choices(layout: Recipe, pick: Pick, page: Document) -> Iterator[str]:
    """The words by which a recipe takes one place on the page, and those of the places that it passes over."""
    yield from (word for word in re.findall(r"(?<!\\)[^\W_]+", pick.pattern) if len(word) > 2 or not word.isascii())
    yield from (layout.under, *(check.condition.value for check in layout.checks))
    for table in tables_like(page, layout.headers, "") if layout.shape == "table" else ():
        if layout.under:
            yield from (table.caption, *table.headings[-1:])
        for slot in (int(check.pick.slot) for check in layout.checks if check.pick.slot.isdecimal()):
            yield from (cell.text for row in table.rows[:50] for cell in row.cells[slot : slot + 1])
