import pytest

import searchos

QUESTION = "Which companies have more than 300 employees?"
COLUMNS = {"Company": "text", "Country": "text", "Employees": "integer"}


@pytest.fixture
def folder(tmp_path):
    lines = ["Mercury Tools,Germany,85", "Mercury Tools,Canada,640", "Cobalt Freight,Norway,410", "Delta,Finland,61"]
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "companies.csv").write_text("\n".join(["Company,Country,Employees", *lines]))
    return tmp_path / "docs"


def test_two_lines_with_one_name_stay_two_rows(folder):
    s = searchos.research("List the companies.", COLUMNS, sources=[folder]).wait(60)
    assert s.df.values.tolist()[:2] == [["Mercury Tools", "Germany", 85], ["Mercury Tools", "Canada", 640]]
    assert set(s.states.stack()) == {"found"}
    assert s.evidence.chosen.sum() == 12


def test_where_the_user_gave_the_key_the_run_says_that_it_joins_them(folder):
    s = searchos.research("List the companies.", COLUMNS, key="Company", sources=[folder]).wait(60)
    assert s.status == "partial"
    assert "Mercury Tools" in s.stop_reason


@pytest.mark.parametrize("key", [None, "Company"])
def test_a_namesake_does_not_hide_a_row_that_qualifies(folder, key):
    s = searchos.research(QUESTION, COLUMNS, key=key, sources=[folder]).wait(60)
    assert s.df["Company"].tolist() == ["Mercury Tools", "Cobalt Freight"]
