"""Recognises a page that stands in front of the content: a login wall, a bot challenge or an error."""

import re

from searchos_nb.errors import Fault
from searchos_nb.pages.document import Document, Passage
from searchos_nb.pages.labels import count_words

_MAX_WORDS = 200
_FEW_WORDS = 60  # with no more than this, a title alone decides
_PROSE = 150  # characters; a longer passage is more than a notice

# A wall speaks to its reader. An article about walls describes them.
_DEMAND = re.compile(
    r"(verify(ing)?|confirm|prove|make sure|making sure|know)( that)? you('re| are)( not)?( a)? (human|robot|bot)"
    r"|are you (a )?(human|robot)|i'm not a robot|checking (your browser|if the site connection)"
    r"|(complete|solve) the (following )?(security check|captcha|challenge)"
    r"|(enter|type) the characters (you see|below)"
    r"|unusual (traffic|activity) from your|you have been blocked"
    r"|your (request|access|ip)( \w+)? (has been|was) blocked"
    r"|you don't have permission to access|press (&|and) hold to|request unsuccessful\. incapsula"
    r"|(enable|turn on) (javascript|js|cookies)( and \w+)? (to (continue|proceed)|and disable)"
    r"|(log ?in|sign ?in|subscribe|register)( or [\w ]{3,20})?"
    r" to (continue|view|read|see|access) ?(\W|$|this|the|read|to)"
    r"|you (must|need to|have to) (be )?(log(ged)? ?in|sign(ed)? ?in) to (continue|view|read|see|access)"
    r"|请(输入|完成|填写).{0,6}(验证码|验证)|拖动.{0,6}滑块|请先?登[录陆]后?(查看|继续|访问|阅读)|请先登[录陆]|访问(过于频繁|异常)"
)
_WALL_TITLE = re.compile(
    r"just a moment|attention required|access (to this page has been )?denied|(security|robot|bot) check"
    r"|(human|security) verification|pardon our interruption|(please )?(log|sign) ?(in|on)( to .*| required)?"
    r"|(authentication|authori[sz]ation) required|(403 )?forbidden|captcha|.{0,6}(安全验证|人机验证|验证码|登录)"
)
_OF_THE_REQUEST = re.compile(r"\b(page|requests?|(web)?site)\b", re.IGNORECASE)
_APOLOGY = r"((oops|whoops|hmm|uh.oh|(we're |we are )?sorry|error|fehler|erreur|http|[45]\d\d)\W*)*"
_ERRORS: dict[Fault, re.Pattern[str]] = {
    "missing": re.compile(
        rf"(error |http )?404( error)?|{_APOLOGY}("
        r"(the |this |that )?(requested )?((page|product|item|article|file|content|url|document|resource|job) )?(was )?"
        r"(not found|(can't|cannot|could not|couldn't) be found)|nothing (found|here)"
        r"|the page (that )?you('re| are| were| have)? (looking for|requested)[\w' ]{0,12}"
        r"(not found|be found|n[o']t exist|removed)(,.*)?"
        r"|(the|this|that) (page|product|item|listing|article|job)[\w' ]{0,30}"
        r" (does not exist|doesn't exist|is no longer available|isn't available|has been removed)"
        r"|we (can't|cannot|could not|couldn't)( seem to)? find (the|this|that|what)[\w' ]{0,40}"
        r"|(\w+ )?(nicht gefunden|introuvable|non trouvée|no encontrada|non trovata|não encontrada|niet gevonden)"
        r"|.{0,8}(页面不存在|找不到.{0,4}页面|页面未找到|見つかりません(でした)?)|страница не найдена)"
    ),
    "throttled": re.compile(
        rf"{_APOLOGY}((you('ve| have| are) \w+ )?too many requests.{{0,40}}|rate limit(ed| exceeded| reached)"
        r"|you are being rate limited)"
    ),
    "unreachable": re.compile(
        rf"{_APOLOGY}(internal server error|bad gateway|gateway time-?out|something went wrong"
        r"|(service |site )?(temporarily|currently) unavailable|service unavailable|an? (\w+ )?error (has )?occurred"
        r"|(site |website )?(is )?(down for|under) maintenance|we'll be (right )?back( soon| shortly)?"
        r"|back soon|there (has been|was) an? (\w+ )?error( on this (web)?site| processing your request)?"
        r"|error establishing a database connection|the (web)?site encountered an unexpected error"
        r"|server error( in .* application)?|application error(: .*)?|whitelabel error page)"
    ),
}


def soft_failure(document: Document) -> tuple[Fault, str] | None:
    """If this is an error page, whatever its HTTP status, give the kind of fault and the words that show it."""
    passages = _visible_passages(document)
    if document.page_starts or sum(len(p.text) for p in passages if len(p.text) > _PROSE) > 3 * _PROSE:
        return None  # an article about the error
    first = next(([p] for p in passages if p.kind == "heading"), passages[:2])
    opening = [p for p in passages if p.kind != "title"][:2]
    # Under a heading, a bare "not found" may be a list's notice, and "no longer available" a product's.
    notices = [p for p in opening if _OF_THE_REQUEST.search(p.text)]
    for passage in (*(p for p in passages if p.kind == "title"), *first, *notices):
        text = passage.text.lower().replace("’", "'")
        clauses = [piece.strip(" .!") for piece in re.split(r"[.!] |[()]", text[:300])]
        for part in (*_title_parts(text), *clauses):
            if fault := next((fault for fault, pattern in _ERRORS.items() if pattern.fullmatch(part)), None):
                return fault, " ".join(passage.text.split())
    return None


def is_wall(document: Document) -> bool:
    """Whether a page is only a short notice in place of the content, such as a demand to log in or a bot check."""
    text = document.text[: document.data_start]
    passages = _visible_passages(document)
    tables = [table for table in document.tables if table.span.start < len(text) and table.layout == "grid"]
    if len(text) > 12 * _MAX_WORDS or document.page_starts or any(len(table.rows) > 3 for table in tables):
        return False
    words = count_words(text)
    if words > _MAX_WORDS:
        return False
    demands = [bool(_DEMAND.search(_unquoted(passage.text))) for passage in passages]
    prose = [
        count
        for passage, demand in zip(passages, demands, strict=True)
        if not demand and passage.kind != "title" and (count := count_words(passage.text)) >= 12
    ]
    titles = [passage.text.lower() for passage in passages[:3] if passage.kind in ("title", "heading")]
    is_named = any(_WALL_TITLE.fullmatch(part) for title in titles for part in _title_parts(title))
    if any(demands):
        fields = sum(field.span.start < len(text) for field in document.fields)
        return is_named or (sum(prose) < _FEW_WORDS / 2 and fields < 4)
    return is_named and words <= _FEW_WORDS and not prose


def _visible_passages(document: Document) -> list[Passage]:
    """The passages before the page's data."""
    end = len(document.text) if document.data_start is None else document.data_start
    return [passage for passage in document.passages if passage.span.start < end]


def _title_parts(title: str) -> list[str]:
    return [part.strip(" .…!") for part in re.split(r" [-–—|·] |[_|]", title[:300])]


def _unquoted(text: str) -> str:
    """The text in lower case and without quotations, since an article may quote a wall's words."""
    return re.sub(r'"[^"]*"|“[^”]*”', "", text).lower().replace("’", "'")
