import pytest

from searchos_nb.errors import ResearchFailed
from searchos_nb.state import Request
from searchos_nb.values import Column

COLUMNS = " Columns: Peak, Height (m), Year climbed, Visitors."


@pytest.mark.parametrize(
    ("question", "columns"),
    [
        ("Which peaks are in Peru? Columns: Peak, Height (m, rounded).", ["Peak", "Height (m, rounded)"]),
        ("Peaks of Peru. Columns: Peak, Max. slope and Range. Write NA for gaps.", ["Peak", "Max. slope", "Range"]),
        ("Mines of Peru. Columns: Mine, Spending on R&D. Just the sum, no year.", ["Mine", "Spending on R&D"]),
        ("For each peak of Peru, give Peak; First climbed by; Range.", ["Peak", "First climbed by", "Range"]),
        ("List the Peruvian peaks with their height and range", ["Peak", "Height", "Range"]),
        ("Peaks of Peru\nColumns:\n- Peak\n- Range", ["Peak", "Range"]),
        ("秘鲁有哪些山峰？列名依次为：山峰、海拔（米）、山脉。", ["山峰", "海拔（米）", "山脉"]),
        ("Name all the Peruvian glaciers.", ["Glacier"]),
    ],
)
async def test_columns_are_read_from_the_question(judge, question, columns):
    plan, rows, caveats = await judge.draft(Request(question), [])
    assert (list(plan.columns), plan.main.key, rows, caveats) == (columns, (columns[0],), [], [])


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("Compare Eiger and Mont Blanc. Columns: Peak, Height", ["Eiger", "Mont Blanc"]),
        ("For Eiger, K2 and Denali, give Peak, Height.", ["Eiger", "K2", "Denali"]),
        (
            "Ice on Eiger, K2, Denali, Mont Blanc, Fuji. Columns: Peak, Ice",
            ["Eiger", "K2", "Denali", "Mont Blanc", "Fuji"],
        ),
        ("Dates for Ruby 2.7, 3.0, 3.1 and 3.2. Columns: Version, Date", []),
        ("Who maintains each of these: numpy, scikit-learn? Columns: Package, Owner", ["numpy", "scikit-learn"]),
        ("比较以下山峰：泰山、华山。列名：山峰、海拔", ["泰山", "华山"]),
        ("Which peaks in Peru, Chile, Bolivia and Ecuador are volcanoes? Columns: Peak, Height", []),
    ],
)
async def test_rows_are_read_from_the_question(judge, question, rows):
    plan, keys, _ = await judge.draft(Request(question), [])
    assert ([name for (name,) in keys], plan.rows_given) == (rows, bool(rows))


@pytest.mark.parametrize(
    ("question", "conditions"),
    [
        ("Which peaks are higher than 6,000 m?", ["Height (m) is above 6,000 m"]),
        ("Peaks with no more than 500 visitors.", ["Visitors is at most 500"]),
        ("Peaks with two or more visitors.", ["Visitors is at least 2"]),
        ("Peaks with more than twenty two visitors.", ["Visitors is above 22"]),
        ("Which peaks are higher than two hundred and fifty metres?", ["Height (m) is above 250 metres"]),
        (
            "Peaks with between two thousand and five thousand visitors.",
            ["Visitors is at least 2 thousand", "Visitors is at most 5 thousand"],
        ),
        (
            "Peaks with a height between 5,000 and 6,000.",
            ["Height (m) is at least 5,000", "Height (m) is at most 6,000"],
        ),
        ("Peaks climbed before 1950.", ["Year climbed is below 1950"]),
        ("Peaks climbed in the 1950s.", ["Year climbed is at least 1950", "Year climbed is at most 1959"]),
        ("Peaks of the 1950s.", ["Year climbed is at least 1950", "Year climbed is at most 1959"]),
        ("Ascents from 1950.", []),
        ("Ascents from 1950 onwards.", ["Year climbed is at least 1950"]),
        ("Ascents from May 1950 to date.", ["Year climbed is at least May 1950"]),
        ("Ascents from May 1950.", ["Year climbed is at least May 1950", "Year climbed is at most May 1950"]),
        ("Peaks with over 3 huts.", ["huts is above 3"]),
        ("Peaks of Peru, excluding volcanoes.", ["the row does not contain volcanoes"]),
        ("Peaks of Peru as of 2020, including those not yet climbed.", []),
    ],
)
async def test_conditions_become_data(judge, question, conditions):
    plan, _, caveats = await judge.draft(Request(question + COLUMNS), [])
    assert (list(map(str, plan.conditions)), caveats) == (conditions, [])


@pytest.mark.parametrize(
    ("question", "ranking"),
    [
        ("What are the five tallest peaks of Peru?", ("Height (m)", True, 5)),
        ("The 2 fastest peaks by climbing time.", ("climbing time", False, 2)),
        ("Top 3 peaks by visitors.", ("Visitors", True, 3)),
        ("Top twenty-five peaks by visitors.", ("Visitors", True, 25)),
        ("Top 10 peaks in the guide's ranking.", ("rank", True, 10)),
        ("Which peak has the fewest visitors?", ("Visitors", False, 1)),
        ("Peaks of Peru, sorted by height, highest first.", ("Height (m)", True, None)),
    ],
)
async def test_order_and_limit(judge, question, ranking):
    plan, _, _ = await judge.draft(Request(question + COLUMNS), [])
    assert (plan.order, plan.descending, plan.limit) == ranking


@pytest.mark.parametrize("bound", ["higher than the Eiger", "over one and a half", "under a hundred", "over two dozen"])
async def test_a_comparison_without_a_figure_that_code_reads_is_a_caveat(judge, bound):
    plan, _, (caveat,) = await judge.draft(Request(f"Which peaks are {bound}?" + COLUMNS), [])
    assert not plan.conditions
    assert bound in caveat


async def test_given_columns_outrank_the_question(judge):
    columns = (Column("Summit"), Column("Range"))
    plan, _, _ = await judge.draft(Request("Peaks of Peru." + COLUMNS, columns, key=("Range",)), [])
    assert (tuple(plan.columns.values()), plan.main.key) == (columns, ("Range",))


async def test_one_row_per_gives_a_composite_key(judge):
    plan, _, _ = await judge.draft(Request("Ascents, one row per peak and year. Columns: Peak, Year, Leader"), [])
    assert plan.main.key == ("Peak", "Year")


async def test_an_open_question_is_a_survey(judge):
    plan, _, _ = await judge.draft(Request("Why do glaciers retreat?"), [])
    assert plan.kind == "survey"


async def test_a_table_without_columns_is_refused(judge):
    with pytest.raises(ResearchFailed, match="Columns: "):
        await judge.draft(Request("Make a table comparing the peaks of Peru"), [])


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ("Please add a column Slope (%)", "columns", [Column("Slope (%)", "number")]),
        ("What are their range and country?", "columns", [Column("Range"), Column("Country")]),
        ("添加列：山脉", "columns", [Column("山脉")]),
        ("drop the visitors column", "drop_columns", ["Visitors"]),
        ("remove Eiger and K2", "drop_rows", ["Eiger", "K2"]),
        ("add rows Denali, Aconcagua", "rows", [("Denali",), ("Aconcagua",)]),
        ("don't use example.org", "block", ["example.org"]),
        ("top 2 by height", "ranking", ("Height (m)", True, 2)),
        ("only those above 7,000 m", "conditions", ["Height (m) is above 7,000 m"]),
    ],
)
async def test_simple_steers(judge, text, field, expected):
    plan, _, _ = await judge.draft(Request("Peaks above 3,000 m." + COLUMNS), [])
    found = getattr(await judge.amend("", plan, ["Eiger", "K2"], text), field)
    assert (list(map(str, found)) if field == "conditions" else found) == expected


@pytest.mark.parametrize(
    "text", ["focus on the pretty ones", "remove Denali", "only those with over 3 huts", "drop those under 7,000 m"]
)
async def test_another_steer_changes_nothing_and_says_what_is_understood(judge, text):
    plan, _, _ = await judge.draft(Request("Peaks." + COLUMNS), [])
    change = await judge.amend("", plan, ["Eiger"], text)
    assert "add column" in change.reply
    assert not (change.columns or change.drop_rows or change.conditions or change.ranking)
