"""Unsure labels give suggestions, which stay out of the table until they are accepted."""

import pandas as pd
import pytest

import searchos
from tests.support.lakes import infobox

pytestmark = pytest.mark.reader

FIRMS = "Company,Crew,Shops\nAlder,50,3\nBirch,70,2\nCedar,90,1\n"
COLUMNS = {"Company": "text", "Employees": "integer"}


@pytest.fixture
def session(research):
    return research("Companies", {"firms.csv": FIRMS}, columns=COLUMNS, rows=["Alder", "Birch"])


def employees(session):
    return session.wait(60).df["Employees"].fillna(0).tolist()


def test_a_suggestion_has_its_quote_and_is_no_value(session):
    lines = session.suggestions[["key", "column", "value", "label", "quote"]].to_numpy().tolist()
    assert lines == [
        ["Alder", "Employees", 50, "Crew", "Alder | 50 | 3"],
        ["Birch", "Employees", 70, "Crew", "Birch | 70 | 2"],
    ]
    assert (employees(session), set(session.states["Employees"])) == ([0, 0], {"not_found"})
    assert set(session.evidence["status"]) == {"suggested"}
    assert any("`suggestions`" in note for note in session.notes)


def test_a_label_fills_its_column_until_that_is_undone(session):
    assert employees(session.accept("Employees", label="Crew")) == [50, 70]
    assert (session.suggestions.empty, session.notes, session.status) == (True, [], "done")
    assert session.evidence["chosen"].all()
    assert session.verify().empty
    assert employees(session.undo()) == [0, 0]
    assert len(session.suggestions) == 2


@pytest.mark.parametrize(
    "pick",
    [lambda lines: lines.iloc[1], lambda lines: lines[lines["value"] > 60], lambda lines: [lines["finding"][1]]],
)
def test_one_line_is_accepted_alone(session, pick):
    assert employees(session.accept(pick(session.suggestions))) == [0, 70]
    assert session.suggestions["key"].tolist() == ["Alder"]
    assert employees(session.undo()) == [0, 0]


def test_an_accepted_label_serves_later_rows_and_a_changed_file(session, tmp_path):
    session.accept("Employees").wait(60)
    assert employees(session.add_rows(["Cedar"])) == [50, 70, 90]
    (tmp_path / "pages" / "firms.csv").write_text(FIRMS.replace("70", "75"), encoding="utf-8")
    assert employees(session.refresh()) == [50, 75, 90]


def test_an_accepted_line_stands_while_its_page_says_the_same(session, tmp_path):
    session.accept(session.suggestions).wait(60)
    (tmp_path / "pages" / "firms.csv").write_text(FIRMS.replace("70", "75"), encoding="utf-8")
    assert employees(session.refresh()) == [50, 0]
    assert session.suggestions["value"].tolist() == [75]


def test_a_label_is_accepted_for_the_column_as_it_was_described(session):
    session.accept("Employees").wait(60)
    assert employees(session.edit_column("Employees", description="on shore")) == [0, 0]


def test_a_value_that_was_set_or_rejected_stays_out(session):
    session.set(0, "Employees", 1).reject(1, "Employees", 70).wait(60)
    assert session.suggestions.empty
    assert employees(session.accept("Employees")) == [1, 0]


def test_suggestions_travel_in_a_zip(session, tmp_path):
    copy = searchos.load(session.export(tmp_path / "firms.zip"))
    assert copy.suggestions["value"].tolist() == [50, 70]
    assert employees(copy.accept("Employees")) == [50, 70]


def test_a_rows_own_page_suggests_under_the_callers_labels(tmp_path):
    (tmp_path / "alder.html").write_text(infobox("Alder", {"Crew": "50", "Seat": "Peru"}), encoding="utf-8")
    firms = pd.DataFrame({"Company": ["Alder"]}, index=["a"])
    session = searchos.enrich(firms, {"Employees": "integer"}, key="Company", sources=["alder.html"]).wait(60)
    assert session.suggestions[["row", "value"]].to_numpy().tolist() == [["a", 50]]
    assert employees(session.accept("Employees")) == [50]


def test_a_call_on_more_rows_keeps_the_suggestions_of_the_earlier_ones(session, research):
    more = research("Companies", {}, columns=COLUMNS, rows=["Alder", "Birch", "Cedar"])
    assert more.suggestions["value"].tolist() == [50, 70, 90]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Revenue",), "no column"),
        (("Employees", "Shops"), r"stand under \['Crew'\]"),
        ((99,), "no suggestion"),
        ((None,), "lines of `suggestions`"),
        ((0, "Crew"), "goes with a column"),
    ],
)
def test_what_is_no_suggestion_is_refused(session, arguments, message):
    with pytest.raises(searchos.BadInput, match=message):
        session.accept(*arguments)


def test_two_accepted_labels_that_differ_are_a_conflict(research):
    files = {"a.csv": FIRMS, "b.csv": FIRMS.replace("Crew", "Crew size").replace("50", "55")}
    session = research("Companies", files, columns=COLUMNS, rows=["Alder", "Birch"])
    assert set(session.suggestions["label"]) == {"Crew", "Crew size"}
    assert session.accept("Employees").wait(60).states["Employees"].tolist() == ["conflict", "found"]


@pytest.mark.parametrize("suffix", ["json", "graphml", "xlsx", "csv", "html"])
def test_an_export_has_a_suggestion_only_once_it_is_accepted(session, tmp_path, suffix):
    def exported():
        path = session.export(tmp_path / f"firms.{suffix}")
        return pd.read_excel(path, "Evidence").to_csv() if suffix == "xlsx" else path.read_text(encoding="utf-8")

    assert "Crew: 50" not in exported()
    session.accept("Employees").wait(60)
    assert "Crew: 50" in exported()
