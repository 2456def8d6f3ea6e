"""The report's own words, in the languages that it has them for."""

from typing import NamedTuple


class Words(NamedTuple):
    replies: str = "Follow-ups"
    conflicts: str = "Conflicts"
    blanks: str = "Blanks"
    notes: str = "Notes"
    sources: str = "Sources"
    status: str = "Status"
    inferred: str = "inferred"
    conflict: str = "conflict"
    pinned: str = "edited"
    not_found: str = "not found"
    failed: str = "could not look"
    empty: str = "not looked up"
    rivals: str = "other sources give"
    outdated: str = "The table has changed since this reply."
    nothing: str = "No rows."
    more: str = "and {:,} more"
    page: str = "p. {}"
    fetched: str = "fetched {}"


_CHINESE = Words(
    replies="追问",
    conflicts="冲突",
    blanks="空缺",
    notes="说明",
    sources="来源",
    status="状态",
    inferred="推断",
    conflict="有冲突",
    pinned="已编辑",
    not_found="未找到",
    failed="无法查询",
    empty="尚未查询",
    rivals="其他来源为",
    outdated="此回复之后表格已有改动。",
    nothing="没有结果。",
    more="另有 {:,} 项",
    page="第 {} 页",
    fetched="获取于 {}",
)


def words_for(language: str) -> Words:
    return _CHINESE if language.startswith("zh") else Words()
