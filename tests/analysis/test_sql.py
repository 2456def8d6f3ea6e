import pandas as pd
import pytest

import searchos
from searchos_nb import sql
from tests.analysis.conftest import COLUMNS, NAMES


def test_a_query_reads_df_evidence_and_tables(s):
    sums = s.sql('SELECT "County", sum("People") AS people FROM df GROUP BY ALL ORDER BY 1')
    assert sums.to_dict("list") == {"County": ["North", "South"], "people": [1500, 5201]}
    assert sums["people"].dtype == "Int64"
    assert s.sql("SELECT raw FROM evidence WHERE \"column\" = 'People' AND row = 2")["raw"].tolist() == ["5000"]
    assert s.sql('SELECT "Founded" FROM main')["Founded"].tolist()[:3] == ["1901-03-02", "1950", "1888-06"]


def test_a_query_sees_an_enriched_frames_own_columns(folder):
    own = pd.DataFrame({"Town": NAMES[:2], "Shops": [3, 1], "Size": pd.cut([1, 9], 2)})
    s = searchos.enrich(own, {"People": COLUMNS["People"]}, "Town", sources=[folder]).wait(60)
    assert s.sql('SELECT "People" / "Shops" AS each FROM df')["each"].tolist() == [400, 300]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM 'papers/towns.csv'",
        "SELECT * FROM read_text('papers/towns.csv')",
        "SELECT * FROM glob('*')",
        "SELECT * FROM secret",
        "COPY df TO 'out.csv'",
        "SET enable_external_access = true",
        "INSTALL httpfs",
        "SELECT 1; SELECT 2",
        "DELETE FROM df",
        "",
    ],
)
def test_a_query_reaches_nothing_else(s, tmp_path, query):
    secret = pd.DataFrame({"a": [1]})  # noqa: F841 (DuckDB finds Python's variables unless it is told not to)
    with pytest.raises(searchos.BadInput, match="query cannot be run"):
        s.sql(query)
    assert not (tmp_path / "out.csv").exists()


def test_a_query_that_never_ends_is_stopped_and_the_next_one_runs(s, monkeypatch):
    s.sql("SELECT 1 FROM df")
    with monkeypatch.context() as patch, pytest.raises(searchos.BadInput, match="was stopped"):
        patch.setattr(sql, "MAX_SECONDS", 0.5)
        s.sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n")
    assert s.sql("SELECT count(*) AS n FROM df")["n"].tolist() == [5]
