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


FARMS = [("Ash", 10, 400), ("Elm", 30, 900), ("Oak", 25, 700), ("Yew", 12, 300)]


@pytest.mark.parametrize("name", ["National average", "County Median", "EU-27 average", "World total"])
@pytest.mark.parametrize("place", [1, 4])
def test_a_summary_of_a_wider_whole_is_no_entry(name, place):
    assert summary_names(table_of([*FARMS[:place], (name, 41, 950), *FARMS[place:]]), 0) == [name]


@pytest.mark.parametrize("name", ["Moving average", "Nikkei Average", "National Mean Machines"])
def test_a_name_with_a_summarys_word_is_an_entry(name):
    assert summary_names(table_of([*FARMS, (name, 41, 950)]), 0) == []


def test_a_table_of_averages_keeps_its_rows():
    rows = [("National average", 10, 400), ("County average", 35, 900), ("World average", 12, 300)]
    assert summary_names(table_of(rows), 0) == []


def herds(*pairs):
    return table_of((name, cows, "") for name, cows in pairs)


def test_subtotals_above_their_rows_are_no_entries():
    rows = [("Upland", 40), ("Ash", 10), ("Elm", 30), ("Fir", 0), ("Marsh", 25), ("Oak", 25), ("Grand Total", 65)]
    assert summary_names(herds(*rows), 0) == ["Upland", "Marsh", "Grand Total"]


def test_subtotals_on_two_levels_are_no_entries():
    rows = [("East", 47), ("Upland", 40), ("Ash", 10), ("Elm", 30), ("Fen", 7), ("Yew", 7)]
    rows += [("West", 25), ("Marsh", 25), ("Oak", 20), ("Fir", 5), ("Total", 72)]
    assert summary_names(herds(*rows), 0) == ["East", "Upland", "Fen", "West", "Marsh", "Total"]


@pytest.mark.parametrize("cows", [(3, 1, 2, 5, 4, 1, 16), (1, 1, 1, 1, 1, 1, 3), (3, 1, 4, 5, 2, 1, 8)])
def test_entries_that_add_up_by_chance_stay(cows):
    names = ["Ash", "Elm", "Fir", "Oak", "Yew", "Box", "Total"]
    assert summary_names(herds(*zip(names, cows, strict=True)), 0) == ["Total"]


@pytest.mark.parametrize("count", ["(4 rows affected)", "(4 rows)", "4 records selected."])
def test_a_count_of_the_rows_is_no_entry(count):
    assert summary_names(read("Farm,Cows\nAsh,1\nElm,4\nOak,9\nYew,2\n\n" + count, "a.csv").tables[0], 0) == [count]
