"""Totals among a table's entries, on generated tables."""

import random

import pytest

from searchos_nb.pages.summaries import summary_names
from tests.support.documents import read


def table_of(rows):
    lines = ("".join(f"<td>{cell}" for cell in row) for row in rows)
    return read(f"<table><tr><th>Farm<th>Cows<th>Sales{''.join(f'<tr>{line}' for line in lines)}</table>").tables[0]


@pytest.mark.parametrize("seed", range(30))
def test_subtotals_and_an_unnamed_sum_are_found_and_no_entry_is(seed):
    rng = random.Random(seed)
    write = rng.choice([str, "{:,}".format, "${:,}.00".format, lambda n: f"{n:,}".replace(",", ".")])
    entries, rows, summaries = [], [], []
    for part in range(rng.randint(2, 4)):
        farms = [(f"Farm {part}x{n}", rng.randint(1, 900), rng.randint(900, 90_000)) for n in range(rng.randint(2, 6))]
        entries += farms
        summaries.append(f"Valley {part} subtotal")
        rows += [*farms, (summaries[-1], sum(farm[1] for farm in farms), sum(farm[2] for farm in farms))]
    rows.append(("All farms", sum(farm[1] for farm in entries), sum(farm[2] for farm in entries)))

    def found(rows):
        return summary_names(table_of((name, write(cows), write(sales)) for name, cows, sales in rows), 0)

    assert found(rows) == [*summaries, "All farms"]
    assert found(entries) == []
