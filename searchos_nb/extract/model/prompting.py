"""The parts that prompts are made of."""

import re
from datetime import date
from functools import cache
from importlib.resources import files

from searchos_nb.extract.judge import Goal
from searchos_nb.models import Message
from searchos_nb.values import Column, unit_of

CORRECTIONS_SHOWN = 6


@cache
def _instructions(package: str, names: tuple[str, ...]) -> str:
    return "\n".join((files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8") for name in names).strip()


def messages(package: str, names: tuple[str, ...], *parts: str) -> list[Message]:
    """Instructions from a package's prompt files, then the particulars. Put what changes last, for prompt caches."""
    particulars = "\n\n".join(filter(None, (f"Today is {date.today()}.", *parts)))
    return [{"role": "system", "content": _instructions(package, names)}, {"role": "user", "content": particulars}]


def fenced(text: str) -> str:
    """Text from the web, marked as such. It cannot close its own fence."""
    return "<web>\n" + re.sub(r"<(?=\s*/?\s*web\b)", "‹", text, flags=re.IGNORECASE) + "\n</web>"


def describe_column(column: Column) -> str:
    facts = [column.type, unit_of(column), column.description, column.label and f'pages label it "{column.label}"']
    facts.append("one of: " + " / ".join(column.choices) if column.choices else "")
    return f'"{column.name}" ({"; ".join(filter(None, facts))})'


def describe(goal: Goal) -> str:
    plan = goal.plan
    lines = [f"Question: {goal.question}", *(f"The user adds: {text}" for text in plan.guidance)]
    if plan.scope and goal.table is plan.main:
        lines.append(f"Rows: {plan.scope}")
    if plan.guidance and plan.conditions:  # the user may have changed those of the question
        lines.append(f"The conditions are now: {'; '.join(map(plan.describe, plan.conditions))}")
    lines.append("Columns:")
    lines += [f"- {describe_column(column)}{', key' * (name in goal.key)}" for name, column in goal.columns.items()]
    for fix in [fix for fix in goal.corrections if fix.column in goal.columns][-CORRECTIONS_SHOWN:]:
        verdicts = (
            f"{word} {value!r}" for word, value in (("is not", fix.wrong), ("is", fix.right)) if value is not None
        )
        lines.append(f'Correction: "{plan.name(fix.column)}" of {fix.row!r} {" but ".join(verdicts)}.')
    return "\n".join(lines)
