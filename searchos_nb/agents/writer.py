"""Prose from the state alone. A sentence is published only if the findings that it cites bear it out."""

import re

from pydantic import BaseModel

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import table_view
from searchos_nb.agents.reciting import recite
from searchos_nb.extract import Amendment
from searchos_nb.extract.model import describe, fenced, messages
from searchos_nb.state import State
from searchos_nb.state import events as e
from searchos_nb.values import show

ROOM = 14_000
NO_ANSWER = "The table does not answer this."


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
    if run.models:
        sections = await _compose(agent, f"Answer only this follow-up, briefly: {question}")
        # A value that the user typed has no finding for a model's sentence to cite.
        sentences = [s for section in sections for s in section.sentences] or recite(run.state, question, Amendment())
        otherwise = NO_ANSWER
    else:
        wish = await run.judge.amend(run.state.request.question, run.state.plan, [], question)
        sentences = recite(run.state, question, wish)
        otherwise = "No row meets that." if wish.conditions else f"{NO_ANSWER} {wish.reply}"
    cited = tuple(dict.fromkeys(cite for _, cites in sentences for cite in cites))
    text = " ".join(text for text, _ in sentences) or otherwise
    run.store.commit(e.Said("reply", text, to=question, findings=cited))
    return ""
