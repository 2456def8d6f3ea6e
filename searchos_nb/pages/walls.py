"""Recognises a page that stands in front of the content: a login wall or a bot challenge."""

import re

from searchos_nb.pages.document import Document
from searchos_nb.pages.labels import count_words

MAX_WORDS = 200
BARE_WORDS = 60  # with no more than this, a title alone decides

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
_TITLE = re.compile(
    r"just a moment|attention required|access (to this page has been )?denied|(security|robot|bot) check"
    r"|(human|security) verification|pardon our interruption|(please )?(log|sign) ?(in|on)( to .*| required)?"
    r"|(authentication|authori[sz]ation) required|(403 )?forbidden|captcha|.{0,6}(安全验证|人机验证|验证码|登录)"
)


def is_wall(document: Document) -> bool:
    if len(document.text) > 12 * MAX_WORDS or document.page_starts or any(len(t.rows) > 3 for t in document.tables):
        return False
    words = count_words(document.text)
    if words > MAX_WORDS:
        return False
    demands = [bool(_DEMAND.search(_unquoted(passage.text))) for passage in document.passages]
    prose = [
        count
        for passage, demand in zip(document.passages, demands, strict=True)
        if not demand and passage.kind != "title" and (count := count_words(passage.text)) >= 12
    ]
    titles = [passage.text.lower() for passage in document.passages[:3] if passage.kind in ("title", "heading")]
    is_named = any(
        _TITLE.fullmatch(part.strip(" .…!")) for title in titles for part in re.split(r" [-–—|·] |[_|]", title)
    )
    if any(demands):
        return is_named or (sum(prose) < BARE_WORDS / 2 and len(document.fields) < 4)
    return is_named and words <= BARE_WORDS and not prose


def _unquoted(text: str) -> str:
    return re.sub(r'"[^"]*"|“[^”]*”', "", text).lower().replace("’", "'")
