"""A value from prose: the few sentences about the row that could hold it, put to the reader."""

import asyncio
import re
from typing import NamedTuple

from searchos_nb.extract.claims import Claim, locate, read_claim
from searchos_nb.extract.entities import has_letters, mentions, topic_of
from searchos_nb.extract.judge import Goal, TargetRow
from searchos_nb.extract.records import is_about_other_things
from searchos_nb.keyless.dating import asked_period
from searchos_nb.keyless.lexicon import content_words, proper_names, specific_stems, stems
from searchos_nb.keyless.matching import LabelMatcher
from searchos_nb.pages import Document, Span, sentences
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column, Unreadable, read_all
from searchos_nb.values.periods import for_period
from searchos_nb.values.units import measure_of

MAX_ANSWER_WORDS = 6  # a longer answer is the reader quoting, not answering
SENTENCES_PER_COLUMN = 3
SHORT_PAGE = 3000  # characters: a page that has no room to stray from its subject
MARGIN = {"text": 9.0, "list": 9.0, "category": 5.0}  # anything passes for text, so the reader must be surer
TYPED_MARGIN = 4.5

# A figure after one of these words is a hope, a denial, a change or somebody else's.
_UNSTATED = re.compile(
    r"(?i)\b(?:plan(?:s|ned)?|aim(?:s|ed)?|hope[sd]?|intend(?:s|ed)?|expect(?:s|ed)?|forecasts?|projected|target|will"
    r"|would|could|might|not|never|laid off|hired|cut|shed|(?:rose|grew|fell|increased|decreased) by|as of(?= $))\b"
)
_PRONOUN = re.compile(r"(?:Its?|He|His|She|Her|They|Their)\b")
_ANOTHERS = re.compile(
    r"\b(?:[Ii]ts|[Tt]heir|[Hh]is|[Hh]er) (?:\w+ )?(?:parent|owner|subsidiary|rival|competitor|predecessor|successor)\b"
    r"|\b(?:with|by|of|to|from|than) (?:the )?((?:[A-Z][\w-]* ?)+), (?:which|who|whose)\b"
)


class RowSentence(NamedTuple):
    """A sentence that is about the row."""

    span: Span
    text: str
    lead: str  # what tells the reader whom it is about, if it does not name the row


def _sentences_about(subject: TargetRow, page: Document, own: bool, topic: str) -> list[RowSentence]:
    """The sentences that name the row or go on from one with a pronoun, and those of its section or short page."""
    found: list[RowSentence] = []
    first = max(content_words(subject.name) or [subject.name], key=len)
    short = (f for f in page.fields if len(f.value.text.split()) <= MAX_ANSWER_WORDS and ": " not in f.value.text)
    labelled = {field.value.span.end for field in short}  # what ends in such a value goes by its label
    for passage in (p for p in page.passages if p.kind != "code" and not is_about_other_things(p)):
        if own:
            heading = page.title[:100] if len(page.text) < SHORT_PAGE else ""
        else:
            heading = passage.headings[-1][:100] if passage.headings and passage.kind != "heading" else ""
            heading = heading if first in heading.casefold() and mentions(heading, subject.name, topic) else ""
        lead = heading
        for span in sentences(passage) if heading or first in passage.text.casefold() else ():
            text = page.text_at(span)
            if span.end in labelled:
                continue
            if mentions(text, subject.name, topic) or (own and locate(text, subject.name)):
                found.append(RowSentence(span, text, ""))
                lead = text[:200]
            elif any(other in text and locate(text, other) for other in (subject.name, *subject.others)):
                lead = ""
            else:
                if lead and not _PRONOUN.match(text):
                    lead = heading
                if lead:
                    found.append(RowSentence(span, text, f"{lead}. "))
    return [sentence for sentence in found if len(sentence.text) < 600]


async def read_values(
    goal: Goal, subject: TargetRow, wanted: list[str], page: Document, own: bool, matcher: LabelMatcher
) -> dict[str, Claim]:
    """For each wanted column, the value that the row's sentences give, unless they give several."""
    if not (matcher.reader and wanted and (page.language or "en").startswith("en")):
        return {}
    scope = await asyncio.to_thread(_sentences_about, subject, page, own, topic_of(goal))
    period = asked_period(goal)
    claims = {}
    # "Ruby 3.1" makes a better question than "3.1".
    called = subject.name if has_letters(subject.name) else " ".join([*proper_names(goal.plan.scope)[:1], subject.name])
    for name in wanted:
        column = goal.columns[name]
        column = for_period(column, period) if column.numeric else column
        found: list[tuple[Claim, float]] = []
        question = f"What is the {without_aside(column.label or column.name).lower()} of {called}?"
        for sentence in await asyncio.to_thread(_shortlist, scope, column):
            said = await matcher.unless_missing(matcher.reader.answer(question, sentence.lead + sentence.text))
            if said and said.start >= len(sentence.lead):
                start = sentence.span.start - len(sentence.lead)
                made = _claim_for_answer(page, column, Span(start + said.start, start + said.end), sentence, subject)
                if made:
                    found.append((made, said.margin))
        sure = [made for made, margin in found if margin >= MARGIN.get(column.type, TYPED_MARGIN)]
        if sure and len({str(made.value) for made, _ in found}) == 1:
            claims[name] = sure[0]
    return claims


def _shortlist(scope: list[RowSentence], column: Column) -> list[RowSentence]:
    """Sentences with a value of the column's type and each of its words, since the reader finds an answer in most."""
    cues = specific_stems(without_aside(column.label or column.name))
    worded = (s for s in scope if cues and cues <= stems(s.lead + s.text))
    typed = [s for s in worded if column.type in ("text", "list") or read_all(s.text, column)]
    return sorted(typed, key=lambda sentence: bool(sentence.lead))[:SENTENCES_PER_COLUMN]


def _is_stated_as_fact(before: str, column: Column, subject: TargetRow) -> bool:
    """Whether the words `before` a figure give it as a fact about the row. A column may ask for a plan or a change."""
    if any(not locate(other[1] or "", subject.name) for other in _ANOTHERS.finditer(before)):
        return False
    last_word = "".join(before.lower().split()[-1:])
    if f"{last_word}s" in content_words(column.name):  # "lap 15" says which, and not how many
        return False
    return not _UNSTATED.search(re.split(r"[;:]|, (?:and|but) ", before)[-1]) or bool(_UNSTATED.search(column.name))


def _claim_for_answer(
    page: Document, column: Column, span: Span, sentence: RowSentence, subject: TargetRow
) -> Claim | None:
    """Make a claim of the reader's answer, or return None if it cannot be the column's value.

    The reader may stop short of a unit, so a typed value is read from the sentence, where the answer touches it.
    """
    if column.type not in MARGIN:
        start = sentence.span.start
        spans = (Span(start + found.start, start + found.end) for found in read_all(sentence.text, column))
        touched = [other for other in spans if other.overlaps(span)]
        span = touched[0] if len(touched) == 1 else span
        if not _is_stated_as_fact(page.text[start : span.start], column, subject):
            return None
    raw = page.text_at(span)
    is_bare = measure_of(column) and re.fullmatch(r"[\d.,]+", raw)  # in prose, that is seldom in the column's unit
    is_quoting = len(raw.split()) > MAX_ANSWER_WORDS or stems(column.name) <= stems(raw)
    if is_bare or locate(subject.name, raw) or (is_quoting and column.type == "text"):
        return None
    try:
        return read_claim(page, column, span, sentence.span, confidence=0.6, how="Read from a sentence by the reader")
    except Unreadable:
        return None
