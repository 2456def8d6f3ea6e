"""Looking a few rows up in a long sheet: only their lines are read, and no spelling of their names is missed."""

import threading

import pytest

from searchos_nb import pages
from searchos_nb.extract import recipes
from searchos_nb.state.log import Compressed

FILLER = "".join(f"Firm {number}x,{number}\n" for number in range(500))


def test_a_file_is_parsed_once_and_only_the_wanted_lines_are_read(research, monkeypatch):
    parsed, parse = [], pages.parse
    monkeypatch.setattr(pages, "parse", lambda *arguments: parsed.append(1) or parse(*arguments))
    lines, read_record = [], recipes.read_record
    monkeypatch.setattr(recipes, "read_record", lambda *arguments: lines.append(1) or read_record(*arguments))
    columns = {"Company": "text", "Staff": "integer"}
    session = research("Firms", {"a.csv": f"Company,Staff\n{FILLER}"}, columns=columns, rows=["Firm 7x", "Firm 480x"])
    assert list(session.df["Staff"]) == [7, 480]
    assert (len(parsed), len(lines)) == (1, 2)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Acme", "ACME Ltd."),
        ("Acme GmbH", "Acme"),
        ("The Gambia", '"Gambia, The"'),
        ("Black and Decker", "Black & Decker"),
        ("Ann Lee", "Ann Lee <ann at example.org>"),
        ("Jervis", "Jervis[1]"),
        ("Zurich", "Zürich"),
        ("北京大学", "北京 大学"),
    ],
)
def test_a_line_that_spells_a_name_otherwise_is_still_read(research, name, cell):
    files = {"a.csv": f"Company,Staff\n{FILLER}{cell},9001\n"}
    session = research("Firms", files, columns={"Company": "text", "Staff": "integer"}, rows=["Firm 7x", name])
    assert list(session.df["Staff"]) == [7, 9001]


def test_a_key_that_is_a_number_is_found_however_it_is_written(research):
    lines = "".join(f"{number},Town {number}x\n" for number in range(1, 500))
    files = {"a.csv": f'Code,Town\n{lines}"3,001",Thun\n'}
    session = research("Codes", files, columns={"Code": "integer", "Town": "text"}, key="Code", rows=[7, 3001])
    assert list(session.df["Town"]) == ["Town 7x", "Thun"]


def test_a_name_that_no_file_has_costs_no_search_of_its_own(research):
    rows = ["Firm 7x", *(f"Trader {number}x" for number in range(100))]
    session = research("Firms", {"a.csv": f"Company,Staff\n{FILLER}"}, columns=["Company", "Staff"], rows=rows)
    assert (session.states["Staff"].tolist(), session.status) == (["found"] + ["not_found"] * 100, "done")
    assert sum(getattr(event, "action", "") == "search" for _, _, event in session.events()) < 100


def test_a_large_file_is_compressed_once_off_the_loop_and_stored_whole(research, monkeypatch):
    threads, compress = [], Compressed.of

    def noting_thread(data):
        if len(data) > 500_000:  # the file's text and its bytes, and no summary or seal
            threads.append(threading.current_thread().name)
        return compress(data)

    monkeypatch.setattr(Compressed, "of", noting_thread)
    lines = "".join(f"Firm {number}x,{number},{'Zürich ' * 40}\n" for number in range(4500))
    columns, rows = {"Company": "text", "Staff": "integer"}, ["Firm 1999x", "Firm 2000x", "Firm 4499x"]
    session = research("Firms", {"a.csv": f"Company,Staff,Seat\n{lines}"}, columns=columns, rows=rows)
    assert list(session.df["Staff"]) == [1999, 2000, 4499]
    assert len(threads) == 2 and "searchos" not in threads
    assert session.verify().empty  # which reads the stored text
