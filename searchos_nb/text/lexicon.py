"""Classes of everyday words, in English and Chinese. Those that `terms` leaves out are `STOP_WORDS`, beside it."""

import re
from collections.abc import Iterable, Set
from functools import cache

from searchos_nb.text.words import terms


def _words_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They make a figure rough.
HEDGES = _words_in("about almost approx approximately around circa nearly roughly some 约 大约 左右 近")

# A statement says the same without them.
FILLER_WORDS = HEDGES | _words_in(
    """according actually all both either every fact found however just like many much only really report say show
    study very yet 仅 只有 达到 达 已 已经 会 能 并 研究 表明 显示 发现 可以 一个 这个 这些 这样 我们 它们 因为 所以
    但是 或者 进行 所有 例如"""
)

# They say when or how far a statement holds, and are the subject of none.
LIMITING_WORDS = _words_in(
    """after before between more most must other over same still through under until used uses using within without
    使用 如果 需要 通过 其他 其它 可能 以下 提供"""
)

NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no|never|cannot|neither)\b|n['’]t\b|并非|没有|无法|未能|尚未|不(?![同仅但过断少错])", re.I
)
# The words that those leave in a text. "doesn't" is the two words "doesn" and "t".
NEGATIONS = _words_in(
    """not no none never cannot neither t don doesn didn isn aren wasn weren hasn won
    不 不会 不能 不是 并非 没有 无法 未能 尚未"""
)

# Each line has the two or more sides of one matter. To say one side of a thing is to deny the other.
OPPOSITES = """
increase raise rise rose grow grew higher more improve / decrease reduce lower fall fell shrink decline less worsen
faster / slower
safe secure harmless / unsafe insecure dangerous harmful
effective / ineffective
cheaper cheap / expensive costlier
enabled / disabled
possible / impossible
legal allowed permitted / illegal banned forbidden prohibited
better / worse
larger bigger / smaller
增加 提高 上升 增长 提升 高于 / 减少 降低 下降 低于
安全 无害 / 危险 有害
有效 / 无效
启用 开启 / 禁用 关闭
允许 / 禁止
"""

# These sides name different facts about a thing, so both can be true: a birth in 1900 and a death in 1950.
COUNTERPARTS = """
min minimum lowest smallest / max maximum highest largest greatest / mean average avg / median
1 initial earliest winner / 2 / 3 / last latest final current
male men / female women
birth born / death died
start begin opened / end closed
won wins winner winning / lost losses loser losing
import / export
home / away
gross / net
hourly / daily / weekly / monthly / quarterly / annual yearly
incl including inclusive inc / excl excluding exclusive ex
before pre / after post
actual / budget budgeted
pay salary wage / bonus
urban / rural
latitude / longitude
previous predecessor preceded / next successor succeeded
width / height elevation altitude / depth
"""


def terms_of(words: Iterable[str]) -> frozenset[str]:
    """Return listed words as terms, for comparing them with a text's."""
    # The Chinese words are parted already, and cutting them again would load the dictionary for English work.
    return frozenset(term for word in words for term in (terms(word) if word.isascii() else [word]))


def take_different_sides(one: Set[str], other: Set[str], matters: str) -> bool:
    """Whether two sets of terms each take a side of one of `OPPOSITES` or `COUNTERPARTS`, and share none."""
    for sides in _sides_in(matters):
        first, second = ({side for side in sides if side & said} for said in (one, other))
        if first and second and not first & second:
            return True
    return False


@cache
def _sides_in(matters: str) -> list[list[frozenset[str]]]:
    return [[terms_of(side.split()) for side in line.split("/")] for line in matters.strip().splitlines()]
