"""What a question spells out: its columns, rows and topic, and its bounds, exclusions and ranking."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from searchos_nb.keyless.lexicon import NUMBERS, YEAR, content_words
from searchos_nb.text import terms, words
from searchos_nb.text.patterns import MONTH, cut_out, mask_asides, without_aside
from searchos_nb.text.sentences import sentence_ends
from searchos_nb.values import Condition, Op
from searchos_nb.values.figures import SPELLED_NUMBER, spelled_value
from searchos_nb.values.units import measure_after

SITE = r"[(（]((?:[\w-]+\.)+[a-z]{2,})[)）]"  # as in "Ratatouille (example.org)"
# The words that bring in a list of columns, as in "Columns: A, B" and "with their A and B".
_NAMED = re.compile(
    r"\b(?i:columns?|fields|headers)(?: are)?(?:[^,.:;()\n]{0,20}:\s*| (?=[A-Z\"']))"
    r"|(?:列名|表头|字段)(?:依次|分别)?(?:[为是][:：]?|[:：])\s*"
)
# A list that is not called columns may as well be of rows, so each of its items must begin as a heading does.
_INTRODUCED = re.compile(r"(?i)(?::\s+|：|\b(?:give(?: me)?|with|want|need|tabulate) )(?=(?-i:[A-Z\u3400-\u9fff]))")
_POSSESSED = re.compile(r"(?i)(?:,? (?:with|and|giving|showing|including)|\bgive|\bfind) (?:their|its) |及其")
# A list of rows, as in "these lakes: A, B" and "Compare A, B and C".
_THESE = r"(?i:\b(?:these|following)\b[^:?]*|以下[^：]*)[:：]\s*"
_WORD = r"(?:[A-Z]\.|St\.|[A-Z\d](?:[\w&'’+#-]|\.(?=\w))*)"
_NAME = rf"(?=[A-Z]|\d+ [A-Z]){_WORD}(?: (?:(?:of|the|de) )?{_WORD})*"  # a bare number is none
_ROWS = rf"(?:\b(?i:compare|for) | (?=(?:{_NAME}, ){{4}}))((?:{_NAME}, )*{_NAME}(?:,? and|(?:, {_NAME}){{2}},) {_NAME})"
_COMMA = re.compile(r"(?:,(?!\d{3}\b)|[，、])\s*(?:and |or )?")
# Sentences and phrases about the answer's form, which are no part of the topic.
_ABOUT_FORM = re.compile(
    r"(?i)^\W*(?:write|dates? as|use na|format|just the|only the|names? (?:only|without)|one (?:number|markdown)"
    r"|identify|give (?:one|the \w+ as|a table)|output|answer|return|table\W*$|i (?:need|want)\W*$|用一张|只需|请?以)"
)
_FILLER = re.compile(
    r"(?i)\b(?:(?:make|build|give|create) (?:me )?(?:a|one) (?:markdown )?table(?: with| of)?(?: the)?|according to"
    r"|one row (?:per|for each) [^:,.]+|for each(?=:| give|$)|i (?:need|want)|give me|table|as of \w*\s?\d{4})\b"
    r"|请|整理|一张表格|表格"
)
# The plural noun that says what the rows are, as in "Which Swiss lakes".
_PLURAL = re.compile(
    r"(?i)(?:\b(?:which|what|list|name|rank|compare|find|top)\b(?: (?:are|were|of|all|the|\d+|[\w-]+(?<![^s']s)))*?)"
    r" (?!(?:is|was|has|does|its|this|as)\b)((?-i:[a-z]|(?<=the )[A-Z])[\w-]+[^\Wsu]s)\b(?!['’]| (?-i:[A-Z]))"
    r"|哪些([\u3400-\u9fff]{2,4}?)(?=[的是在有，？]|$)"
)
ROW = "the row"  # what an exclusion is about: any of a row's cells, or the heading over it
WHEN = "date"  # how a phrase begins whose bound is a date
HOW_TO_STATE = "Make it a column and compare that with a figure, as in 'Area above 10 km²', or set SEARCHOS_MODEL."

_COUNT = rf"\d{{1,3}}|{SPELLED_NUMBER}|[一二两三四五六七八九十]"
_UNIT = r"(?: ?(?:%|万|亿|thousand|million|billion|trillion|percent|sq\.? \w+|square \w+|[kcm]?[mg][²2]?|ft|feet|miles|"
_UNIT += r"(?:kilo)?met(?:re|er)s|acres|tonnes|tons|平方公里|公里|千米|米)(?![A-Za-z]))*"
_DATE = rf"(?:\d\d? )?(?:{MONTH} (?:\d\d?, )?)?{YEAR.pattern}(?:-\d\d-\d\d)?"
_AMOUNT = rf"(?:[$£€]?(?:(?<![^\s<>=])-)?\d+(?:[.,]\d+)*(?:(?:k|bn)\b)?|(?:{_COUNT})\b){_UNIT}"
_MORE = "more|greater|higher|larger|bigger|longer|taller|deeper|heavier|wider|faster|later"
_LESS = "less|fewer|lower|smaller|shorter|shallower|lighter|slower|earlier"
_MOST = "most|greatest|highest|largest|biggest|longest|tallest|deepest|heaviest|widest|fastest|latest|newest|busiest"
_LEAST = "least|fewest|lowest|smallest|shortest|shallowest|lightest|slowest|earliest|oldest"
_MEASURES = {"long": "length", "short": "length", "tall": "height", "deep": "depth", "shallow": "depth"}
_MEASURES |= {"heavi": "weight", "light": "weight", "wid": "width", "fast": "speed", "slow": "speed"}
_MEASURES |= {"larg": "size", "bigg": "size", "small": "size", "high": "height", "low": "height"}
_MEASURES |= dict.fromkeys(("lat", "new", "earli", "old"), WHEN)
_ANY_MEASURE = ("highest", "lowest", "largest", "biggest", "smallest")  # these are also said of scores and prices
SUPERLATIVE = re.compile(rf"(?i)\b(?:{_MOST}|{_LEAST}|top)\b")
_PARTICIPLE = "(?:ed|built|made|sold|held|born)"  # its ending, or the whole of a common one that has none
_ONWARDS = (
    r"(?: (?:or|and) later| onwards?| on(?![ \w])| (?:to|until) (?:now|date|today|(?:the )?present)|\+| ?年(?:以来|起))"
)
_FEW = r"(?: [\w-]+){0,3}?"
_NOT = r"(?:\bnot|n['’]t|\bnever)"

# Each wording of a bound, with the comparison for each amount or date in it. The first that fits is taken.
_BOUNDS: list[tuple[str, tuple[Op, ...]]] = [
    (rf"\b(?:between|from) ({_DATE}) (?:and|to|through|until) ({_DATE})", (">=", "<=")),
    (rf"\bbetween ({_AMOUNT}) and ({_AMOUNT})", (">=", "<=")),
    (rf"(?<=[a-z] )(?!{_DATE})({_AMOUNT}) to ({_AMOUNT})", (">=", "<=")),
    (rf"\b(?:since|in or after) ({_DATE})(?! ?(?-i:[A-Z–-]))|(?:\bfrom )?({_DATE}){_ONWARDS}", (">=",)),
    (rf"\b(?:up to|through|until|(?:on|in) or before) ({_DATE})|({_DATE}) or earlier", ("<=",)),
    (rf"\b(?:before|prior to) ({_DATE})|({_DATE}) ?年[以之]?前", ("<",)),
    (rf"\bafter ({_DATE})|({_DATE}) ?年[以之]?后", (">",)),
    (rf"(?:\bat least|\b(?:no|not) (?:{_LESS}) than|>=|≥|至少|不[低少小]于) ?({_AMOUNT})", (">=",)),
    (rf"(?:\bat most|\b(?:no|not) (?:{_MORE}) than|\bup to|<=|≤|至多|不超过) ?({_AMOUNT})", ("<=",)),
    (rf"({_AMOUNT})(?={_FEW} or (?:{_MORE}|above|over)\b| ?及?以上)", (">=",)),
    (rf"({_AMOUNT})(?:\+(?![\d+])| (?:and|or) (?:over|above|older|up)\b(?! ?\d))", (">=",)),
    (rf"({_AMOUNT})(?={_FEW} or (?:{_LESS}|below|under|none)\b| ?及?以下)", ("<=",)),
    (rf"(?:\b(?:{_MORE})(?: [\w-]+){{0,2}} than|\bover|\babove|\bexceed\w*|>|超过|[大高多]于) ?({_AMOUNT})", (">",)),
    (rf"(?:\b(?:{_LESS})(?: [\w-]+){{0,2}} than|\bunder|\bbelow|<|不足|[小低少]于) ?({_AMOUNT})", ("<",)),
]
_OPPOSITE: dict[Op, Op] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_UNTIL = "(?:and|to|through|until)"
_GOES_ON = rf" that| {_UNTIL} the \d| (?:or|and) (?:earlier|before|after)|{_ONWARDS}"  # after a decade
# Periods that are written short, such as "from 3 to 5 May 2020", each with its rewriting in full.
_SHORT_PERIODS = [
    # "Built from 1950" has no end, where "films from 1950" are that year's.
    (rf"({_PARTICIPLE}) from ({_DATE})\b(?! {_UNTIL}\b|[–-]|{_ONWARDS})", r"\1 since \2"),
    (rf"\b(from|between) (\d\d?) ({_UNTIL} \d\d? ({MONTH} \d{{4}}))", r"\1 \2 \4 \3"),
    (rf"\b(from|between) ((?:\d\d? )?{MONTH}) ({_UNTIL} (?:\d\d? )?{MONTH} (\d{{4}}))", r"\1 \2 \4 \3"),
    (rf"\b(?:in|of|during|from) ({MONTH} \d{{4}})(?! {_UNTIL} {_DATE}|{_ONWARDS})", r"from \1 to \1"),
    (rf"\b(?:in|of|during|from) the (\d{{3}})0s\b(?!{_GOES_ON})", r"from \g<1>0 to \g<1>9"),
]
_EXCLUSION = re.compile(
    r"(?i)(?:(?:(?<=\()|(?<=, )|\bbut )(?:not|no)(?: counting| including)?|\b(?:not counting|not including|excluding"
    r"|exclude|except(?: for)?|other than|apart from|leav(?:e|ing) out|ignor(?:e|ing)|omit(?:ting)?|outside(?: of)?"
    r"|(?:in )?neither|(?:everywhere|anywhere|all) but|(?<!with and )without(?= an?y? )"
    r"|not(?= (?:in|from|located|based) )|(?:are|is|were|was|do|does|did)(?: not|n['’]t))) ((?:(?!, with )[^().;:?])+)"
    r"|(?:不包括|不含|排除|除了)([^（）。；，？]+)|(?:不在|不是|不属于)([^（）。；，？的]+)|([^（）。；，？的]+)[以之]外"
)
# What is to be there too. "Plans that include" and "include only" narrow the rows instead.
_INCLUSION = re.compile(
    r"(?i)\b(?:including|(?:(?<!\w )|(?<!that )(?<!which )(?:and|also|please|to) )include) (?!only|just)[^().;:?]+"
    r"|(?<=[(,])[^().,;:?]+ included|包括[^（）。；，？]+"
)
_MAY_NARROW = re.compile(r"\b(?:that|which|who)\b[^.;,]* and (include (?!the\b|their\b)[^().;:?]+)")
_ORDER = re.compile(
    r"(?i)\b(?:sort|order|rank)(?:ed)?(?: them)? by ([^,.;:?()]+?)(?=$|[,.;:?()]| (?:in )?(?:asc|desc))"
)
_TOP = re.compile(
    rf"(?i)\b(?:(?:top|the|['’]s) )?(?<![\d.,–-])(?P<count>{_COUNT})\b"
    r"(?:(?: [\w-]+){0,4}?|(?: [\w,'’-]+){1,8}? (?:with|ha[dsv]e?) the)"
    rf" (?<!at )(?P<most>(?-i:{_MOST}|{_LEAST}))\b"
    rf"|\b(?:top|first) (?P<top>{_COUNT})\b"
    rf"|^(?:which|what|who)\b(?!.*\b(?:the (?:{_COUNT})|latest .* (?:each|every))\b)"
    rf".*?\b(?:the|['’]s) (?P<single>(?-i:{_MOST}|{_LEAST}))\b"
)
# Versions are not in the order of numbers: 3.10 comes after 3.9.
_VERSION = re.compile(
    rf"(?i)\bversion (?:(?:above|over|below|under) [\d.]*\d|[\d.]*\d or (?:{_MORE}|{_LESS}))|\bby version"
)
_CLAUSE = re.compile(
    r"[,.;:?()，。；：？（）、]| (?:and|but|that|which|who|whose|according|as of|at \d) "
    r"| (?:in|for|at|of|on|from|during|among) (?:the |an? |his |her |its |[A-Z])"
)
_OR_MORE = re.compile(rf" or (?:{_MORE}|{_LESS}|above|over|below|under|none)\b|及?以[上下]")
# Wordings that narrow the rows in a way that code cannot apply. They are reported, so that none is ignored.
_UNREAD = re.compile(
    rf"(?i)\b(?:{_MORE}|{_LESS})(?: [\w-]+){{0,2}} than [^,.;:?()]+|\b(?:above|below) average"
    r"|\b(?:over|above|under|below) (?:an? (?:hundred|thousand|[mb]illion|dozen)|(?:\w+ ){1,4}(?:half|dozen))\b"
    rf"|\b(?:second|third|fourth|fifth|\d+(?:nd|rd|th))[ -](?:{_MOST}|{_LEAST})\b"
    r"|\b(?:first|second|third|fourth|last) (?:quarter|half|week)\b|\bin the top \w+|(?:!=|≠) ?\S+"
    rf"|(?:^|(?<=which )|(?<=many ))of the (?:top (?:{_COUNT})\b|(?:{_COUNT})\b(?=[^,.;?]* (?:{_MOST}|{_LEAST})\b))"
    rf"|\b(?!latest)(?:{_MOST}|{_LEAST})(?: [\w-]+){{1,2}} (?:in|of|for) each \w+"
    rf"|(?:{_NOT} |\b(?:with|ha[ds]|have) no |\bnon-)[^,.;:?()]+"
)


@dataclass
class ParsedQuestion:
    """What a question states. Conditions and order are about its phrases, which are yet to be matched to columns."""

    topic: str  # what is left without the rest, and without remarks on the answer's form
    columns: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    order: str | None = None
    descending: bool = False
    limit: int | None = None
    unread: list[str] = field(default_factory=list)  # conditions that cannot be applied


def read_question(question: str, given: Sequence[str] | None = None) -> ParsedQuestion:
    """Take a question apart into its columns, rows, conditions and topic.

    Where it repeats the rows that were `given` with it, their names and sites are no part of its topic.
    """
    text = re.sub(r"\n\s*(?:[-*•]|\d+[.)])\s+", ", ", question.strip()).replace(":,", ":")
    for name in sorted((name for name in given or () if name in text), key=len, reverse=True):
        text = re.sub(rf"[“\"]?(?<![\w.]){re.escape(name)}(?!\.?\w)[”\"]?(?: ?{SITE})?[;,、]?", "", text)
    columns, text = _columns(text)
    rows, text = _rows(text)
    topic = _tidy(_FILLER.sub(",", " ".join(s for s in sentences_of(text) if not _ABOUT_FORM.match(s)) or text))
    if rows or given is not None:  # then no condition chooses the rows
        return ParsedQuestion(topic, columns, rows if given is None else [])
    return replace(read_conditions(topic), columns=columns)


def head_noun(topic: str) -> str:
    """What kind of thing is asked for, in the singular: "Lake" for "Which Swiss lakes…". "" if no plural says."""
    if not (plural := _PLURAL.search(topic)):
        return ""
    return plural[2] or capitalised(re.sub(r"(?<=[cs]h)es$|(?<=ss)es$|s$", "", re.sub("ies$", "y", plural[1])))


def names_an_event(phrase: str) -> bool:
    """Whether a date bound's phrase ends in a verb, as that of "hired before 2020" does."""
    return bool(re.search(rf"{_PARTICIPLE}$", phrase))


def _tidy(text: str) -> str:
    """The text without the punctuation that cuts have left behind."""
    return re.sub(r"(?:\s*[,:])*\s*([,.?])(?:\s*[,.](?!\S))*", r"\1", " ".join(text.split())).lstrip(",. ")


def capitalised(name: str) -> str:
    """A name with its first letter in upper case, and the rest as it was."""
    return name[:1].upper() + name[1:]


def sentences_of(text: str) -> list[str]:
    """A question's sentences, without those that have no meaningful word."""
    ends = [0, *_sentence_ends(text), len(text)]
    return [text[start:end].strip() for start, end in pairwise(ends) if content_words(text[start:end])]


def _sentence_ends(text: str, start: int = 0) -> list[int]:
    return [end for end in sentence_ends(f"{mask_asides(text)}\n") if end > start]


def split_list(text: str) -> list[str]:
    """Split a list such as "A, B and C"."""
    masked = mask_asides(text)
    cuts = [m.span() for m in list(re.finditer(r"[;；|]\s*(?:and )?", masked)) or _COMMA.finditer(masked)]
    last = cuts[-1][1] if cuts else 0
    # Only a list's last joint can be a bare "and".
    if not masked[:last].endswith("and ") and (joint := re.compile(" and |和|以及").search(masked, last)):
        cuts.append(joint.span())
    parts = (part.strip(' "“”`') for part in cut_out(text, cuts))
    return [part for part in parts if part]


def _columns(text: str) -> tuple[list[str], str]:
    """The columns, the key first, and the text without them."""
    for pattern in (_NAMED, _POSSESSED, _INTRODUCED):
        for cue in reversed(list(pattern.finditer(mask_asides(text)))):
            end = _sentence_ends(text, cue.end())[0] - 1
            names = split_list(text[cue.end() : end])
            rest = _tidy(text[: cue.start()] + text[end:])
            are_rows = re.search(f"{_THESE}$", text[: cue.end()]) and not _rows(text[: cue.start()])[0]
            are_headings = names[1:] and not are_rows and not any(re.match(r"[a-z\d]", name) for name in names)
            if (
                names
                and all(len(without_aside(n).split()) <= 7 for n in names)
                and (pattern is not _INTRODUCED or are_headings)
            ):
                names = [head_noun(rest) or "Name", *map(capitalised, names)] if pattern is _POSSESSED else names
                return list(dict.fromkeys(names)), rest
    return [], text


def _rows(text: str) -> tuple[list[str], str]:
    """The rows that the text lists, and the text without them."""
    for cue in re.finditer(_THESE, text):
        end = min(_sentence_ends(text, cue.end())[0] - 1, cue.end() + len(re.split("[:：]", text[cue.end() :])[0]))
        if len(names := split_list(text[cue.end() : end])) > 1 and all(len(name.split()) <= 8 for name in names):
            return names, text[: cue.end()] + text[end:]
    run = re.search(_ROWS, text)
    return (split_list(run[1]), text[: run.start(1)] + text[run.end() :]) if run else ([], text)


def read_conditions(text: str) -> ParsedQuestion:
    """The bounds, exclusions and ranking that a text states."""
    either_way = _MAY_NARROW.findall(text)
    text = re.sub(r"\bmost recent\b", "latest", _INCLUSION.sub("", text))
    for pattern, in_full in _SHORT_PERIODS:
        text = re.sub(pattern, in_full, text)
    found = _read_bounds(_VERSION.sub(" ", text))
    found.unread += _VERSION.findall(text) + either_way
    found.conditions += (Condition(ROW, "lacks", m[m.lastindex or 0]) for m in _EXCLUSION.finditer(found.topic))
    text = _EXCLUSION.sub(" ", found.topic)
    found.unread += _UNREAD.findall(text)
    text = _UNREAD.sub(" ", text)
    if top := _TOP.search(text):
        _rank(found, top)
    if (order := _ORDER.search(text)) and not found.limit:
        found.order, after = order[1], text[order.end() : order.end() + 30]
        found.descending = bool(re.search(rf"desc|(?:{_MOST}) (?:first|to)", after))
    # A condition leaves a stump where it is cut out: "Which lakes are ?"
    text = re.sub(r"\(\s*\)|(?: (?:that|which|is|are|was|were|ha[sd]|have|with|of))+ +(?=[.?]|$)", "", text)
    return replace(found, topic=_tidy(_OR_MORE.sub("", text)))


def _read_bounds(text: str) -> ParsedQuestion:
    """The bounds that the text states, such as "over 100".

    Conditions all hold together, so a choice between bounds is left unread rather than misread.
    """
    found = ParsedQuestion(text)
    for pattern, ops in _BOUNDS:
        for match in re.finditer(f"(?i){pattern}", found.topic):
            before, after = found.topic[: match.start()], found.topic[match.end() :]
            denied = re.search(rf"(?i){_NOT}{_FEW} $", before)
            if before.endswith((" or ", "或")) or re.match(" or (?:in|with|from) ", after) or (denied and ops[1:]):
                return ParsedQuestion(re.sub(f"{pattern}|{_NOT}", " ", found.topic), unread=[text])
            found.conditions += _bounds(match, (_OPPOSITE[ops[0]],) if denied else ops)
        found.topic = re.sub(f"(?i){_NOT}(?={_FEW} (?:{pattern}))|{pattern}", " ", found.topic)
    return found


def _bounds(match: re.Match[str], ops: tuple[Op, ...]) -> list[Condition]:
    """The conditions for a match of one of `_BOUNDS`, on the words beside it that say what is measured."""
    values = [value for value in match.groups() if value][: len(ops)]
    before = _CLAUSE.split(match.string[: match.start()])[-1]
    unit = match.string[match.end() : measure_after(match.string, match.end())[1]]
    # A symbol such as "TB" is only a unit, but a word such as "hours" may name the column.
    if unit.islower() or not match[0][-1].isdecimal():
        unit = ""
    values[-1] += unit
    after = _OR_MORE.sub("", _CLAUSE.split(match.string[match.end() + len(unit) :])[0])
    if re.fullmatch(_DATE, values[0]) and not re.match(r"(?i)at |over|above|under|below|more|less|fewer", match[0]):
        phrase = f"{WHEN} {' '.join(content_words(before)[-1:])}"
    elif re.match(r" ?(?!(?:in|on|at|by|during|as|with|to|is|are|was|were)\b)[A-Za-z]", after) and content_words(after):
        phrase = re.sub(r"^\s*(?:for|of) ", "", after)  # "over 4,000 residents"
    else:  # "lakes with a mean depth of over 40"
        runs = [list(run) for meant, run in groupby(words(before), lambda word: bool(terms(word))) if meant]
        phrase = _measure(match[0].split()[0]) or " ".join(runs[-1][-3:] if runs else ())
        phrase += "".join(f" {year}" for year in YEAR.findall(after))
    column = " ".join(phrase.split()) or "value"
    return [Condition(column, op, value) for op, value in zip(ops, _with_shared_end(values), strict=True)]


def _with_shared_end(amounts: list[str]) -> list[str]:
    """Amounts in digits. In "3 to 5 million" the magnitude is both ends', but not in "500 to 2 million"."""
    amounts = list(map(_in_digits, amounts))
    ends = re.fullmatch(r"\D?(\d+(?:\.\d+)?)\n\D?(\d+(?:\.\d+)?)( ?[^\W\d].*)", "\n".join(amounts))
    return [amounts[0] + ends[3], amounts[1]] if ends and float(ends[1]) < float(ends[2]) else amounts


def _in_digits(amount: str) -> str:
    """An amount that may begin with a number in words, with that in digits: "200 metres" for "two hundred metres"."""
    if spelled := re.match(SPELLED_NUMBER, amount, re.IGNORECASE):
        return f"{spelled_value(spelled[0])}{amount[spelled.end() :]}"
    return re.sub(r"^[^\W\d]+", lambda word: NUMBERS.get(word[0], word[0]), amount)


def _measure(adjective: str) -> str:
    """What a comparative or a superlative is about: "depth" for "deeper". "" for any other word."""
    return _MEASURES.get(re.sub("(?:er|est)$", "", adjective.lower()), "") if adjective.endswith(("er", "est")) else ""


def _rank(found: ParsedQuestion, top: re.Match[str]) -> None:
    """Set the order and the limit that words such as "the five deepest" ask for."""
    count = (top["count"] or top["top"] or "1").lower()
    adjective = top["most"] or top["single"] or "most"
    after = top.string[top.end() :]
    if by := re.match(r"[^,.;:?]*? by (?!the )(.+)", after):
        found.order = _CLAUSE.split(by[1])[0].strip()
    elif not top["top"]:  # "the highest peak" is about height, and "with the highest score" is not
        measure = _measure(adjective)
        if re.search(r"with|ha[sd]|have", top[0]) and adjective in _ANY_MEASURE:
            measure = ""
        found.order = f"{measure} {_CLAUSE.split(after)[0].strip()}".strip()
    found.order = found.order or "rank"
    is_timed = adjective in ("fastest", "slowest") and re.search(r"(?i)\b(?:time|duration)\b", found.order)
    found.descending = adjective == "slowest" if is_timed else not re.fullmatch(_LEAST, adjective)
    # "Which lakes are the deepest?" says how to sort, and not how many.
    found.limit = None if top["single"] and head_noun(top[0]) else int(_in_digits(count)) or None
