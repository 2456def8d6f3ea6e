from pathlib import Path

import openpyxl
import pytest

pytestmark = pytest.mark.usefixtures("site", "model")

FILLED = [
    {"Lake": "Lake Orta", "Code": "007", "Depth (m)": 143},
    {"Lake": "Lake Thun", "Code": "NA", "Depth (m)": 1217.5},
    {"Lake": "Lake Como", "Code": None, "Depth (m)": 425},
]
SHEETS = {
    "clean": b"Lake,Code,Depth (m)\nLake Orta,007,\nLake Thun,NA,1217.5\nLake Como,,\n",
    "european": b"Lake;Code;Depth (m)\r\nLake Orta;007;\r\nLake Thun;NA;1.217,5\r\nLake Como;;n/a\r\n",
    "titled": b"My lakes,,\n,,\nLake,Code,Depth (m)\nLake Orta,007,-\n,,\nLake Thun,NA,1217.5\nLake Como,,\n",
    "grouped": b"Names,,Figures\nLake,Code,Depth (m)\nLake Orta,007,\nLake Thun,NA,1217.5\nLake Como,,\n",
    "utf-16": "Lake\tCode\tDepth (m)\nLake Orta\t007\t\nLake Thun\tNA\t1217.5\nLake Como\t\t\n".encode("utf-16"),
}


def fill(cli, name, *options):
    return cli("run", "--rows", name, "-k", "lake", "-c", "depth (m)", "-f", "json", *options)


@pytest.mark.parametrize("sheet", SHEETS)
def test_a_sheet_as_people_save_it_has_only_its_gaps_filled(cli, site, model, sheet):
    Path("lakes.csv").write_bytes(SHEETS[sheet])
    assert fill(cli, "lakes.csv").json["rows"] == FILLED
    assert not any("Thun" in query for query in site.queries)
    prompts = [request.text.replace(site.url(), "") for request in model.requests]  # its port may hold any digits
    assert not any("007" in prompt for prompt in prompts)


def test_a_workbook_with_a_cover_sheet_reads_as_the_csv_does(cli):
    book = openpyxl.Workbook()
    for row in (list(FILLED[0]), ["Lake Orta", "007"], ["Lake Thun", "NA", 1217.5], ["Lake Como"]):
        book.active.append(row)
    book.create_sheet("Cover", 0).append(["Exported on Monday"])
    book.save("lakes.xlsx")
    assert fill(cli, "lakes.xlsx").json["rows"] == FILLED


def test_empty_columns_are_the_ones_to_fill(cli):
    Path("lakes.csv").write_text("Lake,Depth (m)\nLake Orta,\n")
    assert cli("run", "--rows", "lakes.csv", "-f", "json").json["rows"] == [{"Lake": "Lake Orta", "Depth (m)": 143}]


def test_a_cell_that_is_no_number_stays_as_it_was_written(cli):
    Path("lakes.csv").write_text("Lake,Depth (m)\nLake Orta,\nLake Thun,ask Anna\nLake Como,410\n")
    assert [row["Depth (m)"] for row in fill(cli, "lakes.csv").json["rows"]] == [143, "ask Anna", 410]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--column"),
        (("-c", "Country"), "--key"),
        (("-c", "Country", "-k", "River"), "River"),
        (("-c", "Country", "-k", "Lake", "-o", "./lakes.csv"), "would replace"),
    ],
)
def test_what_is_unclear_is_refused_and_the_file_is_kept(cli, options, cause):
    Path("lakes.csv").write_bytes(SHEETS["clean"])
    ran = cli("run", "--rows", "lakes.csv", *options)
    assert (ran.status, Path("lakes.csv").read_bytes()) == (2, SHEETS["clean"])
    assert cause in ran.err
