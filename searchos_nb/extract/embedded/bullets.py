"""Rows from a bulleted list, where no table has them."""

from collections import Counter
from collections.abc import Sequence

from searchos_nb.extract.embedded.conditions import ROW
from searchos_nb.extract.embedded.filters import Filters
from searchos_nb.extract.embedded.question import head_noun
from searchos_nb.extract.embedded.wording import PLAIN, bare, proper_names, stems
from searchos_nb.extract.judge import Extract, Goal, Listing
from searchos_nb.extract.recipes import Pick, Recipe, apply
from searchos_nb.extract.records import ITEM
from searchos_nb.pages import Document
from searchos_nb.web import host_of

FEWEST = 3  # items
_NAME = r"\A((?:\S+ ){0,5}?\S+?)(?=[,:;，：（]| [(–—-]|\.?\Z)"  # a few words, up to what describes them


def list_items(goal: Goal, pages: Sequence[Document]) -> Listing | None:
    """The heading must say what the rows are, and with the title it must name all that the question names."""
    plan, (key, *more) = goal.plan, goal.key
    if more or plan.kind == "item" or goal.columns[key].type != "text":
        return None
    asked, names = stems(plan.scope), stems(" ".join(proper_names(plan.scope)))
    kind = stems(f"{head_noun(plan.scope)} {bare(goal.columns[key].name)}") - PLAIN
    for page in pages:
        items = Counter(p.headings[-1] for p in page.passages if p.kind == "item" and p.headings)
        for heading, count in items.most_common():
            said = stems(heading) - PLAIN
            if said & kind and said <= asked | kind and names <= said | stems(page.title):
                recipe = Recipe("list", host_of(page.url), {key: Pick(ITEM, _NAME)}, under=heading, confidence=0.7)
                if len(apply(recipe, page, goal.columns, goal.key)) >= max(FEWEST, 0.8 * count):
                    return Listing([Extract(page, [recipe])], complete=True, caveats=_untested(goal).caveats)
    return None


def _untested(goal: Goal) -> Filters:
    """A list shows nothing but names, so only conditions on the plan's own columns can be tested later."""
    plan = goal.plan
    left = [f"not {c.value}" if c.column == ROW else str(c) for c in plan.conditions if c.column not in plan.columns]
    return Filters(unapplied=left + [f"ordered by {plan.order}"] * (plan.order not in (None, *plan.columns)))
