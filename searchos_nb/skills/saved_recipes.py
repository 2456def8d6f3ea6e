"""Recipes in the form in which they are saved for later sessions, and the test of whether one fits a new question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct, structs

from searchos_nb.extract import Check, Goal, Pick, Recipe, apply_recipe
from searchos_nb.extract.recipes import tables_like
from searchos_nb.extract.records import TITLE, field_path
from searchos_nb.pages import Document
from searchos_nb.text import terms, words
from searchos_nb.text.patterns import YEAR
from searchos_nb.values import Column, Condition, identity, unit_of

# A column so named leaves it to the question to say of what.
_VAGUE_NAMES = (
    "year date time name value number amount total count rank score type status 年份 日期 时间 名称 数量 排名 类型"
)


class SavedPick(Struct, frozen=True, omit_defaults=True):
    """How a recipe reads one column, with all that must be the same for it to answer another question."""

    layout: Recipe  # with no picks
    column: Column
    pick: Pick
    about: tuple[str, ...]  # the words of the key's names, which say what kind of thing a row is
    key: tuple[tuple[Column, Pick], ...] = ()  # of a table that lists many rows
    cues: tuple[str, ...] = ()  # words that would tell this pick from its neighbours on the page
    asked: tuple[str, ...] = ()  # those of them that the question used, and its years
    within: tuple[str, ...] | None = None  # for a vague column, the question's words; a later one may add none
    by_model: bool = False

    def fits(self, goal: Goal, question_terms: frozenset[str]) -> bool:
        """Whether it fits a new question, given its goal and its terms."""
        is_narrowed = self.within is not None and not question_terms.issubset(self.within)
        return (
            self.about == _key_terms(goal) and self.asked == _cues_asked(self.cues, question_terms) and not is_narrowed
        )

    def is_part_of(self, recipe: Recipe) -> bool:
        """Whether the recipe has this pick, on the same layout."""
        return _place_of(self.layout) == _place_of(recipe) and self.pick in recipe.picks.values()


def question_words(goal: Goal, names: Iterable[str]) -> frozenset[str]:
    """The terms and years of the question, other than those that name its columns and rows."""
    question = " ".join((goal.question, *goal.plan.guidance))
    named = " ".join((*(column.name for column in goal.plan.columns.values()), *names))
    return frozenset(terms(question) + YEAR.findall(question)).difference(terms(named))


def make_saved_pick(
    recipe: Recipe, name: str, goal: Goal, question_terms: frozenset[str], page: Document, by_model: bool
) -> SavedPick | None:
    """Take one column's pick out of a recipe, to save it. None if the recipe suits this question alone."""
    lists = recipe.lists_rows(goal.key)
    is_for_question = recipe.nth is not None or recipe.picks[name].value or recipe.period
    if is_for_question or (lists and not (recipe.shape == "table" and page.title)):
        return None
    # No judge may be there to settle doubts.
    layout = structs.replace(recipe, order=None, limit=None, latest=None, doubts=False)
    if lists:  # a site's tables of different things often share their headers, so this one is known by its page
        on_page = Check(Pick(TITLE), Column("Title"), Condition("Title", "=", page.title))
        layout = structs.replace(layout, checks=(on_page,))
    keys = [
        tuple(identity(row.claims[column].value) for column in goal.key if column in row.claims)
        for row in apply_recipe(layout, page, goal.columns, goal.key)
    ]
    if not keys or len(set(keys)) != len(keys):  # an entity has several records, and the question picked one
        return None
    column = goal.columns[name]
    pick = recipe.picks[name]
    cues = _cues(layout, column, pick, page)
    return SavedPick(
        structs.replace(layout, picks={}, limit=None if lists or recipe.shape == "page" else 1),
        column,
        pick,
        _key_terms(goal),
        tuple((goal.columns[part], recipe.picks[part]) for part in goal.key if part in recipe.picks),
        cues,
        _cues_asked(cues, question_terms),
        tuple(sorted(question_terms)) if _is_vague(column) else None,
        by_model,
    )


def to_recipes(saved_picks: Sequence[SavedPick], goal: Goal, question_terms: frozenset[str]) -> list[Recipe]:
    """Combine the saved picks that fit this goal into as few recipes as can be, under its column ids."""
    ids = {_column_identity(column): name for name, column in goal.columns.items()}
    # A judge decides which rows qualify. Where they are being sought, a listing would add them all.
    may_list = goal.plan.rows_given or not goal.is_main
    drafts: list[tuple[tuple[object, ...], Recipe]] = []
    for saved in saved_picks:
        name = ids.get(_column_identity(saved.column))
        key = {ids.get(_column_identity(column), ""): pick for column, pick in saved.key}
        if name is None or name in goal.key or not saved.fits(goal, question_terms):
            continue
        if key and not (may_list and key.keys() == set(goal.key)):
            continue
        scope = saved.layout, key
        if any(other_scope == scope and recipe.picks.get(name) == saved.pick for other_scope, recipe in drafts):
            continue
        recipe = next(
            (recipe for other_scope, recipe in drafts if other_scope == scope and name not in recipe.picks), None
        )
        if recipe is None:
            recipe = structs.replace(saved.layout, picks=dict(key))
            drafts.append((scope, recipe))
        recipe.picks[name] = saved.pick
    return [recipe for _, recipe in drafts]


def is_same_pick(first: SavedPick, second: SavedPick) -> bool:
    """Whether two saved picks read the same thing from the same place."""
    what_and_where = attrgetter("layout", "pick", "about", "asked", "within")
    same_column = _column_identity(first.column) == _column_identity(second.column)
    return same_column and what_and_where(first) == what_and_where(second)


def _place_of(recipe: Recipe) -> tuple[object, ...]:
    """Where a recipe reads: its site, and the kind of place on that site's pages."""
    return recipe.host, recipe.shape, recipe.headers, recipe.under


def _key_terms(goal: Goal) -> tuple[str, ...]:
    return tuple(sorted(terms(" ".join(goal.columns[column].name for column in goal.key))))


def _is_vague(column: Column) -> bool:
    return not (column.description or column.label) and all(word in _VAGUE_NAMES.split() for word in words(column.name))


def _column_identity(column: Column) -> tuple[object, ...]:
    """What must be equal for two sessions' columns to count as the same column."""
    unit = unit_of(column) or ""
    name = frozenset(terms(column.name)).difference(terms(unit)) or column.name
    return name, column.type, unit, frozenset(terms(column.description)), column.label


def _cues_asked(cues: tuple[str, ...], question_terms: frozenset[str]) -> tuple[str, ...]:
    """The cues that a question uses, and its years."""
    return tuple(sorted(word for word in question_terms if word in cues or YEAR.fullmatch(word)))


def _cues(layout: Recipe, column: Column, pick: Pick, page: Document) -> tuple[str, ...]:
    """The words that tell a pick from its neighbours on the page.

    Where a page has "Population, city" and "Population, metro", a question's "metro" decides between them.
    """
    if layout.shape == "table":
        labels = dict(zip(map(str, range(len(layout.headers))), layout.headers, strict=True))
    else:
        labels = {path: path for path in map(field_path, page.fields)}
    own = set(terms(labels.get(pick.slot, "")))
    name = set(terms(column.name))
    others = [set(terms(label)) for slot, label in labels.items() if slot != pick.slot]
    cues = {word for other in others if other & (own | name) for word in other ^ own}
    cues.update(terms(" ".join(_choice_words(layout, pick, page))))
    return tuple(sorted(cues - name))


def _choice_words(layout: Recipe, pick: Pick, page: Document) -> Iterator[str]:
    """The words by which a recipe takes one place on the page, and those of the places that it passes over."""
    yield from (word for word in re.findall(r"(?<!\\)[^\W_]+", pick.pattern) if len(word) > 2 or not word.isascii())
    yield from (layout.under, *(check.condition.value for check in layout.checks))
    if layout.shape != "table":
        return
    for table in tables_like(page, layout.headers, ""):
        if layout.under:
            yield from (table.caption, *table.headings[-1:])
        for slot in (int(check.pick.slot) for check in layout.checks if check.pick.slot.isdecimal()):
            yield from (cell.text for row in table.rows[:50] for cell in row.cells[slot : slot + 1])
