"""Prose from the state alone. A sentence is published only if the findings that it cites bear it out."""

import re

from pydantic import BaseModel

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import table_view
from searchos_nb.extract import locate
from searchos_nb.extract.model import describe, fenced, messages
from searchos_nb.state import State
from searchos_nb.state import events as e
from searchos_nb.values import show, terms

ROOM = 14_000
CELLS_IN_AN_ANSWER = 30


class Sentence(BaseModel):
    text: str
    cites: list[int]


class Section(BaseModel):
    heading: str = ""
    sentences: list[Sentence]


class Prose(BaseModel):
    sections: list[Section] = []


def supported(state: State, sentence: Sentence) -> bool:
    """Every citation exists, and every figure is in one of them, in the user's words, or counts the rows."""
    coverage = state.coverage
    findings = [coverage.findings.get(cite) for cite in sentence.cites]
    if not findings or not all(finding and coverage.status(finding) == "active" for finding in findings):
        return False
    known = [state.request.question, *(said.text for said in state.conversation if said.kind == "ask")]
    known += [str(len(coverage.shown())), *map(state.plan.name, state.plan.columns)]
    for finding in filter(None, findings):
        row = coverage.rows[finding.row]
        known += [finding.quote, show(finding.value, state.plan.columns[finding.column]), coverage.name(row)]
    return _figures(sentence.text) <= _figures(" ".join(known)) and not re.search(r"https?://|\[\d+\]", sentence.text)


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "").lstrip("0") for figure in re.findall(r"\d+(?:[.,]\d+)*", text)}


async def _compose(agent: Agent, task: str) -> tuple[e.Section, ...]:
    run = agent.run
    assert run.models
    await agent.step("think", "Writing")
    table = table_view(run.state, min(ROOM, run.models.room("writer") // 2), citations=True)
    prompt = messages(__package__, ("write",), describe(run.goal()), fenced(table), task)
    prose = await run.models.ask("writer", prompt, Prose, max_tokens=2500)
    sections = (
        e.Section(
            section.heading, tuple((s.text, tuple(s.cites)) for s in section.sentences if supported(run.state, s))
        )
        for section in prose.sections
    )
    asked = _figures(run.state.request.question)  # a heading cites nothing, so it may state no figure
    return tuple(
        section if _figures(section.heading) <= asked else e.Section("", section.sentences)
        for section in sections
        if section.sentences
    )


async def write(agent: Agent) -> str:
    survey = agent.run.state.plan.kind == "survey"
    task = "Answer the question in a few short sections." if survey else "Say in two to five sentences what stands out."
    agent.run.store.commit(e.Written(await _compose(agent, task)), e.Reached("write"))
    return ""


async def answer(agent: Agent) -> str:
    run, question = agent.run, agent.task.brief
    sentences: list[tuple[str, tuple[int, ...]]] = []
    if run.models:
        sections = await _compose(agent, f"Answer only this follow-up, briefly: {question}")
        sentences = [sentence for section in sections for sentence in section.sentences]
    # A value that the user typed has no finding for a model's sentence to cite.
    sentences = sentences or _cells_named(run.state, question)
    progress = next(said.text for said in reversed(run.state.conversation) if said.to == question)
    text = " ".join(text for text, _ in sentences) or "The table does not answer this." + f" {progress}" * (
        not run.models
    )
    cited = tuple(dict.fromkeys(cite for _, cites in sentences for cite in cites))
    run.store.commit(e.Said("reply", text, to=question, findings=cited))
    return ""


def _cells_named(state: State, question: str) -> list[tuple[str, tuple[int, ...]]]:
    """The cells whose row or column the question names: all the answer there is with no model."""
    plan, coverage, asked = state.plan, state.coverage, set(terms(question))
    attributes = [column for column in plan.shown if column not in plan.main.key]
    rows = [row for row in coverage.shown() if locate(question, coverage.name(row))]
    columns = [c for c in attributes if (named := set(terms(re.split(r"[(（]", plan.name(c))[0]))) and named <= asked]
    sentences = []
    for row in (rows or coverage.shown()) if rows or columns else ():
        for column in columns or attributes:
            holder, value = coverage.holder(row, column), coverage.value(row, column)
            if holder and value is not None:
                cell = holder.cell(column)
                cites = (cell.verdict.winner.id,) if cell.verdict.winner and not cell.pin else ()
                sentences.append(
                    (f"{coverage.name(row)}, {plan.name(column)}: {show(value, plan.columns[column])}.", cites)
                )
    more = [(f"The table has {len(sentences) - CELLS_IN_AN_ANSWER} more.", ())] * (len(sentences) > CELLS_IN_AN_ANSWER)
    return [*sentences[:CELLS_IN_AN_ANSWER], *more]
