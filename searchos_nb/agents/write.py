"""Writing a summary and answers from the table alone. A sentence is published only if its citations bear it out."""

import re

from pydantic import BaseModel

from searchos_nb.agents.prompting import describe_goal
from searchos_nb.engine import TaskContext, follow_ups
from searchos_nb.extract import Amendment
from searchos_nb.llm import Models
from searchos_nb.llm.prompts import build_prompt, clip, fenced
from searchos_nb.sql import quoted
from searchos_nb.state import Row, State
from searchos_nb.state import events as e
from searchos_nb.values import show

MAX_CHARS_OF_TABLE = 14_000
CITES_PER_CELL = 4
MAX_CALCULATIONS = 6


class Sentence(BaseModel):
    text: str
    cites: list[int]


class ProseSection(BaseModel):
    heading: str = ""
    sentences: list[Sentence]


class Prose(BaseModel):
    sections: list[ProseSection] = []


class Calculation(BaseModel):
    title: str
    sql: str


class Answer(Prose):
    calculations: list[Calculation] = []
    explain_blanks: bool = False


def is_supported(state: State, sentence: Sentence) -> bool:
    """Whether a sentence cites only standing findings, and has no figure from elsewhere.

    A figure may be in a cited finding or the user's words, or be the number of rows.
    """
    coverage = state.coverage
    findings = [coverage.findings.get(cite) for cite in sentence.cites]
    if not findings or not all(finding and coverage.finding_status(finding) == "active" for finding in findings):
        return False
    known = [state.request.question, *(said.text for said in state.conversation if said.kind == "ask")]
    known += [str(len(coverage.answer_rows())), *map(state.plan.column_name, state.plan.columns)]
    for finding in filter(None, findings):
        row = coverage.rows[finding.row]
        known += [finding.quote, show(finding.value, state.plan.columns[finding.column]), coverage.row_name(row)]
        known.append(coverage.cell_text(row, finding.column))
        for holder, column in ((coverage.row_holding(row, column), column) for column in state.plan.formulas):
            if holder and finding in coverage.cited_findings(holder, column):
                known += [show(coverage.value(holder, column), state.plan.columns[column]), coverage.row_name(holder)]
    return _figures(sentence.text) <= _figures(" ".join(known)) and not re.search(r"https?://|\[\d+\]", sentence.text)


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "").lstrip("0") for figure in re.findall(r"\d+(?:[.,]\d+)*", text)}


def _spans_given_values(state: State, column: str) -> bool:
    """Whether a column's formula, as a total or a rank does, may tell of the caller's values in other rows."""
    return bool(state.request.private) and state.coverage.calculator.spans_rows(column)


def _table_view(state: State, room: int) -> str:
    """Write the table for a prompt, a line to a row, with the ids of each value's findings."""
    plan, coverage = state.plan, state.coverage
    width = 500 if plan.kind == "survey" else 80
    columns = [
        column
        for column in follow_ups.query_tables(state)["df"].columns
        if plan.columns[column].type != "url" or plan.kind != "survey"
    ]

    def cell(row: Row, column: str) -> str:
        if coverage.value(row, column) is None:
            return ""
        pins = (other.cell(name).pin for other, name in coverage.inputs(row, column))
        if any(pin and pin.given for pin in pins) or _spans_given_values(state, column):
            return "(given)"  # of the caller's own data, only keys leave the machine
        text = clip(coverage.cell_text(row, column), width).replace("|", "¦")
        return " ".join(
            [text, *(f"#{finding.id}" for finding in coverage.cited_findings(row, column)[:CITES_PER_CELL])]
        )

    rows = coverage.answer_rows()
    lines = ["|".join(map(plan.column_name, columns))]
    for row in rows:
        line = "|".join(cell(row, column) for column in columns)
        room -= len(line.encode(errors="replace"))
        if room < 0:
            lines.append(f"({len(rows) - len(lines) + 1} more rows are not shown)")
            break
        lines.append(line)
    return "\n".join(lines)


def _question_and_table(models: Models, context: TaskContext) -> tuple[str, str]:
    table = _table_view(context.state, min(MAX_CHARS_OF_TABLE, models.max_prompt_size("writer") // 2))
    return describe_goal(context.services.goal()), fenced(table)


def _published(context: TaskContext, prose: Prose) -> tuple[e.Section, ...]:
    """Return the sections with only their supported sentences, and warn of the others."""
    asked = _figures(context.state.request.question)
    sections = []
    for section in prose.sections:
        kept = []
        for sentence in section.sentences:
            if is_supported(context.state, sentence):
                kept.append((sentence.text, tuple(sentence.cites)))
            else:
                warning = f"Left out a sentence that its citations do not bear out: {sentence.text}"
                context.record_step("warning", warning)
        if kept:
            # A heading cites nothing, so it may state no figure but the question's.
            heading = section.heading if _figures(section.heading) <= asked else ""
            sections.append(e.Section(heading, tuple(kept)))
    return tuple(sections)


async def write_summary(models: Models, context: TaskContext) -> str:
    """Run the "write" job: have the model sum up the table."""
    survey = context.state.plan.kind == "survey"
    task = "Answer the question in a few short sections." if survey else "Say in two to five sentences what stands out."
    await context.step("think", "Writing")
    prompt = build_prompt(__package__, ("write",), *_question_and_table(models, context), task)
    prose = await models.ask("writer", prompt, Prose, max_tokens=2500)
    context.store.commit(e.Written(_published(context, prose)), e.Reached("write"))
    return ""


async def answer_follow_up(models: Models, context: TaskContext) -> str:
    """Run the "answer" job: have the model reply to a follow-up question, with SQL for any calculation."""
    question, plan = context.task.brief, context.state.plan

    def can_be_run(reply: Answer) -> None:
        if len(reply.calculations) > MAX_CALCULATIONS:
            raise ValueError(f"Give at most {MAX_CALCULATIONS} calculations.")
        for calculation in reply.calculations:
            follow_ups.check_query(context.state, calculation.sql)

    await context.step("think", "Writing")
    tables = (
        f"Table {name}: " + ", ".join(f"{quoted(plan.column_name(c))} {plan.columns[c].type}" for c in view.columns)
        for name, view in follow_ups.query_tables(context.state).items()
    )
    task = f"Answer only this follow-up, briefly: {question}"
    prompt = build_prompt(
        __package__, ("write", "answer"), *_question_and_table(models, context), "\n".join(tables), task
    )
    reply = await models.ask("writer", prompt, Answer, max_tokens=2500, check=can_be_run)
    state = context.state
    sentences = [sentence for section in _published(context, reply) for sentence in section.sentences]
    sentences += [follow_ups.calculate(state, each.title, each.sql) for each in reply.calculations]
    if reply.explain_blanks:
        sentences += follow_ups.explain_blanks(state, question)
    # A value that the user typed has no finding for a model's sentence to cite.
    sentences = sentences or follow_ups.quote_cells(state, question, Amendment())
    context.store.commit(follow_ups.reply_event(state, question, sentences, follow_ups.NO_ANSWER))
    return ""
