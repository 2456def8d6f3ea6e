"""Whether a page is about what the question names, and which of the question's words it leaves unexplained."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from searchos_nb.extract.entities import SEPARATOR, match_page, title_likeness, topic_of
from searchos_nb.extract.judge import Goal, TargetRow
from searchos_nb.extract.recipes import Recipe
from searchos_nb.keyless.lexicon import (
    GENERIC_WORDS,
    NUMBERS,
    ROOT,
    YEAR,
    content_words,
    other_year,
    proper_names,
    specific_stems,
    stem,
    stems,
)
from searchos_nb.keyless.offers import declared_names, surroundings
from searchos_nb.keyless.question import SITE, SUPERLATIVE, WHEN, head_noun
from searchos_nb.pages import Document, Passage, Table
from searchos_nb.pages.labels import has_digit
from searchos_nb.state import Plan
from searchos_nb.text import language_of, words
from searchos_nb.text.patterns import MONTH, without_aside
from searchos_nb.web import host_of

OPENING_LENGTH, SKIMMED_LENGTH = 1500, 300_000  # characters
REWORDED = 0.4  # the least likeness of a title that puts its page's heading in other words
MAX_UNMATCHED = 3  # words of the question
MAX_MENU_WORDS = 3  # in an item that may be a menu's, and so says nothing of the page
MENU_LINKS = 3  # that have a name, for it to be the site's own
_MARKED = re.compile(r"[\d_]|['’]s$")  # a number, an identifier or a possessive
_CALENDAR = re.compile(f"{MONTH}|{YEAR.pattern}")
_DESTINATION = re.compile(r"\bto (?:the )?((?:[A-Z]\w* ?)+)")
_SOURCE = re.compile(
    r"(?<=[Aa]ccording to )(?:the )?([A-Z]\w+ [A-Z]\w+)|([A-Z]\w+ [A-Z]\w+)['’]s (?:page|profile|listing|site|website)"
)
UNMATCHED = "These words of the question were neither matched nor applied as a condition"

# They ask for an answer, and say nothing of which rows belong in it.
_ASKING = GENERIC_WORDS | stems(
    "all every many much give show find get tell make tabulate compare rank sort order please want need know there "
    "one use only just na table row column facts details data 列出 所有 全部 请 给出"
)


def question_names(plan: Plan) -> list[str]:
    """The proper names that a source must have. Those of columns are matched to labels instead."""
    of_columns = stems(" ".join(column.name for column in plan.columns.values()))
    return [name for name in proper_names(plan.scope) if not stems(name) <= of_columns | _ASKING]


def narrowing_words(plan: Plan) -> list[str]:
    """The question's proper names, and the words that it puts to a column: "actual cost", "transit time by air"."""
    columns = "|".join(re.escape(without_aside(c.name)) for n, c in plan.columns.items() if n not in plan.main.key)
    beside = re.findall(rf"(?i)(?:([\w-]+) )?\b(?:{columns})\b(?: (?:by|with|without|per) ([\w-]+))?", plan.scope)
    return [*question_names(plan), *(word for pair in beside for word in pair if word and columns)]


@lru_cache(maxsize=64)
def _lacking(text: str, *phrases: str) -> list[str]:
    """The phrases that have a word which the text lacks in any form: "US" is in "United States" and in "usgs.gov"."""
    said = stems(text)
    hosts = " ".join(re.findall(r"//([^/\s]+)", text))
    roots = {word[:ROOT] for word in said}
    names = re.findall(r"[A-Z]\w+(?: (?:of )?[A-Z]\w+)+", text)
    initials = " ".join("".join(re.findall(r"\b[A-Z]", name)) for name in names).lower()

    def is_met(word: str, phrase: str) -> bool:
        is_like = word[:ROOT] in roots or (len(word) > 2 and word in hosts) or (phrase.isupper() and word in initials)
        return stem(word) in said or (is_like and word.isalpha() and not phrase.islower())

    return [phrase for phrase in phrases if not all(is_met(w, phrase) for w in content_words(phrase))]


def page_opening(page: Document, before: int = OPENING_LENGTH) -> str:
    """Where a page says what it is about: its address and title, and its first and latest words `before` a place."""
    early = (passage for passage in page.passages if passage.span.start < before)
    first = [passage.text for passage in early if not _may_be_menu(passage)]
    site = (field.value.text for field in page.fields if field.label == "og:site_name")
    address = unquote(page.url if host_of(page.url) else page.url.rpartition("/")[2])
    return " ".join([address, page.title, *site, " ".join(first)[:OPENING_LENGTH], *first[-1:]])


def _may_be_menu(passage: Passage) -> bool:
    """Whether a passage is a short item or nothing but links. Those name other pages, such as this one's siblings."""
    linked = sum(len(link.text.split()) for link in passage.links) if passage.kind in ("item", "paragraph") else 0
    return len(passage.text.split()) <= max(linked, MAX_MENU_WORDS if passage.kind == "item" else 0)


def skim(page: Document) -> str:
    """As much of a page as is searched for the question's names."""
    return f"{page_opening(page)} {page.text[:SKIMMED_LENGTH]}"


def has_names(plan: Plan, page: Document) -> bool:
    """Whether a page has half of the question's names. The user's own files need not."""
    return not host_of(page.url) or len(missing_names(plan, skim(page))) <= len(question_names(plan)) / 2


def has_source(goal: Goal, page: Document) -> bool:
    """Whether a web page has the source that the question names. Apart, "College" and "Board" are on many a page."""
    sources = ["".join(words("".join(found))) for found in _SOURCE.findall(goal.question) if host_of(page.url)]
    return not sources or any(source in _run_together(skim(page)) for source in sources)


@lru_cache(maxsize=16)
def _run_together(text: str) -> str:
    return "".join(words(text))


def is_on_topic(plan: Plan, page: Document) -> bool:
    """Whether a page also opens with some of those names, and is not about another year."""
    # Where the rows come from a list, another page with the same rows is mostly about a sibling event.
    spared = 0.6 * len(missing_names(plan, "")) if plan.rows_given else 0
    if not host_of(page.url):  # one of the user's own files
        return True
    opens_with_names = len(missing_names(plan, page_opening(page))) <= spared
    return opens_with_names and has_names(plan, page) and not other_year(plan.scope, page.title)


def missing_names(plan: Plan, text: str) -> list[str]:
    """The question's proper names that a text lacks.

    A figure or a month is no such name: it may be a count, or the day on which the question was asked.
    """
    return _lacking(text, *(n for n in question_names(plan) if not re.fullmatch(rf"\d[\d\W]*[a-z]*|{MONTH}", n)))


def unmatched(plan: Plan, text: str) -> list[str]:
    """The question's words that neither `text`, a column nor a condition accounts for."""
    # A ranking's later words may say which rows, as in "the deepest alpine lakes".
    ranked_by = plan.keywords.get(plan.order or "", plan.order or "").partition(" ")[0]
    bounded = [phrase for name, phrase in plan.keywords.items() if name != plan.order]
    named = [*(column.name for column in plan.columns.values()), *bounded, ranked_by, str(plan.limit or "")]
    # A bound on dates falls back on a table's only dates, so it does not vouch for its verb: "hired", for births.
    applied = [c.value if c.column.startswith(WHEN) else f"{c.column} {c.value}" for c in plan.conditions]
    asked = re.findall(r"[^\s,;:?!()\"“”]*[^\s,;:?!()\"“”.]", plan.scope)
    asked = [word for part in asked for word in (words(part) if language_of(part) == "zh" else [part])]
    ranking = SUPERLATIVE.findall(plan.scope) if plan.order else []
    telling = (word for word in dict.fromkeys(asked) if not stems(word) <= _ASKING and word not in ranking)
    return _lacking(" ".join([text, *named, *applied]), *telling)


def applied_by(recipe: Recipe) -> str:
    """The words that a recipe accounts for by the lines that it reads."""
    return "latest most recent" if recipe.latest and recipe.latest.clocks else ""


def unmatched_note(left: list[str]) -> list[str]:
    """The note that names the words which were not matched, in a list that is empty if there are none."""
    remedy = "If they narrow the answer, state them as a column or a condition, or set SEARCHOS_MODEL."
    return [f"{UNMATCHED}: {', '.join(left)}. {remedy}"] if left else []


def may_narrow(plan: Plan, page: Document, table: Table, left: list[str], said: str) -> bool:
    """Whether a table may hold more rows than were asked for, given the words that are `left` unmatched.

    Many words may narrow the answer. So do a number, a superlative, a possessive, a word before the rows' noun, and
    a name that is not all over the site's menus. So does a word of a tab above the table, which leads to a sibling. If
    rows are dated, so do a month, and a year that some lack and that is not `said`.
    """
    dates = [YEAR.findall(page.text_at(row.span)) for row in table.rows[:200]]
    is_dated = 2 * sum(map(bool, dates)) > len(dates)
    menus = [link.text for link in page.links if link.span.start == link.span.end]
    above = (passage for passage in page.passages if passage.span.start < min(table.span.start, OPENING_LENGTH))
    tabs = stems(" ".join(link.text for passage in filter(_may_be_menu, above) for link in passage.links))
    extremes = [word for word in SUPERLATIVE.findall(plan.scope) if word.endswith("est")]
    kinds = stems(f"{head_noun(plan.scope)} {plan.column_name(plan.main.key[0])}") if plan.kind != "item" else set()

    def narrows(word: str) -> bool:
        if _CALENDAR.fullmatch(word):
            return is_dated and word.isalpha()
        following = "".join(plan.scope.partition(f"{word} ")[2].split()[:1])
        # The first word has a capital anyway. It is taken for a name unless "a" or "the" follows, as after a verb.
        is_leading_name = word[0].isupper() and plan.scope.startswith(word) and following not in ("a", "the", "all")
        is_name = (word in question_names(plan) or is_leading_name) and sum(word in text for text in menus) < MENU_LINKS
        is_marked = _MARKED.search(word) or any(map(str.isdecimal, content_words(word))) or word in extremes
        return bool(is_name or is_marked or kinds & stems(following) or (word.islower() and stems(word) & tabs))

    is_other_year = any(year not in found for year in _lacking(said, *YEAR.findall(plan.scope)) for found in dates)
    return len(left) > MAX_UNMATCHED or any(map(narrows, left)) or (is_dated and is_other_year)


def is_sibling(plan: Plan, page: Document, table: Table, said: str) -> bool:
    """Whether a table is like the one asked for, but of something else. Its headings, labels and filters `said` this.

    A page's text names its siblings too, so this goes by the title. That may have a subject of its own while a name of
    the question is lacking, or it may change a phrase of the question.
    """
    lacking = (word for word in unmatched(plan, f"{said} {page_opening(page, 0)}") if not _CALENDAR.fullmatch(word))
    lacks_name = any(word in question_names(plan) or _MARKED.search(word) for word in lacking)
    if lacks_name and title_stems(plan, page) - stems(plan.scope) - _ASKING:
        return True
    asked_to, titled_to = (stems(" ".join(_DESTINATION.findall(text))) for text in (plan.scope, page.title))
    if asked_to and not asked_to & titled_to and titled_to & stems(plan.scope):  # the list runs the other way
        return True
    return _changes_a_phrase(plan, page.title, f"{surroundings(page, table)} {' '.join(table.headers)} {page.url}")


def title_stems(plan: Plan, page: Document) -> set[str]:
    """The specific words in that part of a page's title which is most like the question."""
    return max(map(specific_stems, re.split(SEPARATOR, page.title)), key=lambda part: len(part & stems(plan.scope)))


def _changes_a_phrase(plan: Plan, title: str, around: str) -> bool:
    """Whether a title has "North Arden" for "South Arden", or "Arden Junior Cup" for "Arden Cup".

    A word that is swapped must be nowhere `around` the table. A phrase's last word counts only if it is a name or the
    key's, since a question may well put a verb there.
    """
    asked = stems(plan.scope)
    numbers = {word for word in asked if word in NUMBERS.values()} - stems(title)  # these are around most tables
    absent = stems(" ".join(_lacking(around, *plan.scope.split()))) - _ASKING
    lacking = (absent | numbers) - {str(plan.limit)}
    names = stems(" ".join(question_names(plan)))
    nouns = names | stems(plan.column_name(plan.main.key[0]))
    titled = _phrases(title)
    for first, joint, last in _phrases(plan.scope):
        others_first = [a for a, its_joint, b in titled if (its_joint, b) == (joint, last) and a - asked]
        others_last = [b for a, its_joint, b in titled if (a, its_joint) == (first, joint) and b - asked]
        is_parted = last <= names and any(word in others_last for word in others_first)
        if is_parted or (others_first and first & lacking) or (others_last and last & lacking & nouns):
            return True
    return False


def _phrases(text: str) -> list[tuple[set[str], str, set[str]]]:
    """The stems of each two meaningful words that follow each other, and what joins them, such as " of the "."""
    meaningful = (word for word in re.finditer(r"[\w'’]+", text) if stems(word[0]))
    return [(stems(a[0]), text[a.end() : b.start()], stems(b[0])) for a, b in pairwise(meaningful)]


def is_top_few(goal: Goal, heading: str) -> bool:
    """Whether a list owns to being only a top few, as "deepest" does, unless the question wants those."""
    wants_large = goal.plan.order or any(condition.op.startswith(">") for condition in goal.plan.conditions)
    wanted = {*words(goal.question), *(("largest", "biggest", "top", "most") if wants_large else ())}
    return not wanted.issuperset(SUPERLATIVE.findall(heading.lower()))


def remark_on(goal: Goal, subject: TargetRow) -> str:
    """What the question has in brackets after the row's name, with the brackets."""
    if subject.name not in goal.question:  # which spares compiling a pattern for each row
        return ""
    found = re.search(rf"(?<!\w){re.escape(subject.name)}\W{{0,2}}([(（][^()（）]+[)）])", goal.question)
    return found[1] if found else ""


def title_words(goal: Goal, subject: TargetRow) -> str:
    """The words that may stand beside a row's name in a title. Those of "(not the Pro)" or "(with a lid)" may not."""
    return re.sub(r"\([^()]*\b(?:not?|with|without)\b[^()]*\)", "", f"{topic_of(goal)} {remark_on(goal, subject)}")


def named_site(goal: Goal, subject: TargetRow) -> str:
    """The host that the question gives in brackets after the row's name."""
    site = re.fullmatch(SITE, remark_on(goal, subject))
    return site[1] if site else ""


def is_about_the_one_meant(goal: Goal, subject: TargetRow, page: Document) -> bool:
    """Whether a page with a row's name is not a namesake's, by what the question says of that row or else of all.

    Of a remark such as "(Maine, 1998)", a page on the web must have each figure, or if there is none, one name.
    """
    if not has_source(goal, page):
        return False
    names = proper_names(remark_on(goal, subject)) if host_of(page.url) else []
    if figures := [name for name in names if has_digit(name)]:
        return not _lacking(skim(page), *figures)
    return len(_lacking(skim(page), *names)) < len(names) if names else has_names(goal.plan, page)


def is_titled(goal: Goal, subject: TargetRow, page: Document) -> bool:
    """Whether the page is the row's by another title: its top heading, a declared name or its field for the key."""
    keys = [stems(without_aside(goal.columns[name].name)) for name in goal.key]
    keyed = {field.value.text for field in page.fields if [stems(field.label)] == keys}
    titles = [name for thing, name in declared_names(page).items() if thing not in ("Organization", "Person")]
    if len(keyed) == 1:
        titles += keyed
    if title_likeness(subject.name, page.title) >= REWORDED or "NewsArticle" in declared_names(page):
        titles += (p.text.partition("\n")[0] for p in page.passages if p.kind == "heading" and len(p.headings) == 1)
    about = title_words(goal, subject)
    return any(match_page(subject, replace(page, title=title), about) == "same" for title in titles)
