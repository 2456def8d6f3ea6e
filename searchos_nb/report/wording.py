"""The headings and phrases of reports and briefs, in English and Chinese."""

from typing import NamedTuple


class Wording(NamedTuple):
    """Every heading and phrase that a report adds to its data. The defaults are English."""

    replies: str = "Follow-ups"
    formulas: str = "Formulas"
    excluded: str = "Rows that do not meet a criterion"
    conflicts: str = "Conflicts"
    blanks: str = "Blanks"
    notes: str = "Notes"
    sources: str = "Sources"
    status: str = "Status"
    accuracy: str = "Accuracy"
    checked: str = "{:,} of {:,} checked: {}% to {}%"
    measured: str = "In a random sample of cells, right in {} (95% interval)."
    unchecked: str = "Drawn but not checked: {:,}."
    inferred: str = "inferred"
    computed: str = "computed"
    untested: str = "could not be tested"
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
    comma: str = ", "
    # Of a brief.
    quoted: str = "Sentences quoted from the sources. They are evidence, not conclusions."
    no_evidence: str = "No evidence was found. Reword the question, or name other sources."
    incomplete: str = "Some searches or pages failed, and the rest held no evidence. See the warnings."
    skimmed: str = "The search snippets held no whole sentence on this. The pages may: run it again with fetching."
    snippet: str = "search snippet"
    disagreements: str = "Disagreements"
    versus: str = "versus"
    gaps: str = "Gaps"
    gap_without_evidence: str = "Searched, with no evidence: {}"
    gap_failed: str = "Could not look: {}"
    gap_not_searched: str = "Not searched: {}"
    warnings: str = "Warnings"


_CHINESE = Wording(
    replies="追问",
    formulas="公式",
    excluded="不符合条件的行",
    conflicts="冲突",
    blanks="空缺",
    notes="说明",
    sources="来源",
    status="状态",
    accuracy="准确率",
    checked="核查 {1:,} 个，{0:,} 个正确：{2}% 至 {3}%",
    measured="随机抽取单元格，{}（95% 置信区间）。",
    unchecked="另有 {:,} 个已抽取但未核查。",
    inferred="推断",
    computed="计算所得",
    untested="无法核实",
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
    comma="、",
    quoted="以下均为来源中的原句，是证据而非结论。",
    no_evidence="没有找到证据。请换一种问法，或指定其他来源。",
    incomplete="部分检索或页面失败，其余内容中没有证据。请查看警告。",
    skimmed="搜索摘要中没有相关的完整句子。正文中可能会有，请开启抓取后重试。",
    snippet="搜索摘要",
    disagreements="分歧",
    versus="对比",
    gaps="缺口",
    gap_without_evidence="已检索但无证据：{}",
    gap_failed="无法查询：{}",
    gap_not_searched="未检索：{}",
    warnings="警告",
)


def wording_for(language: str) -> Wording:
    """Return the wording for a language code: Chinese for "zh", and otherwise English."""
    return _CHINESE if language.startswith("zh") else Wording()
