import gzip
import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import decode, limits
from tests.support.documents import fields, grid, read
from tests.support.files import saved


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def test_json():
    document = read(
        """{"meta": {"count": 2, "open": true, "tags": ["a", "b"], "next": null},
        "lakes": [{"name": "Thun", "size": {"area": 48.30}}, {"name": "Zug", "code": "007"}]}""",
        "api",
        "application/json",
    )
    assert fields(document) == {"meta > count": "2", "meta > open": "true", "meta > tags": "a\nb"}
    [table] = document.tables
    assert grid(table) == [["name", "size > area", "code"], ["Thun", "48.30", ""], ["Zug", "", "007"]]
    assert (table.caption, document.decimal) == ("lakes", ".")


def test_json_rows_take_the_names_beside_them():
    (table,) = read('{"columns": ["Lake", "Depth"], "data": [["Thun", 217], ["Orta", 143]]}', "a.json").tables
    assert grid(table) == [["Lake", "Depth"], ["Thun", "217"], ["Orta", "143"]]


@pytest.mark.parametrize(
    ("entry", "goes_on"),
    [
        ('"has_more": true', True),
        ('"pageInfo": {"hasNextPage": true}', True),
        ('"links": {"next": "/lakes?page=2"}', True),
        ('"nextPageToken": "x9"', True),
        ('"has_more": false, "next": null, "next_cursor": ""', False),
        ('"next": "01/03/2024"', False),
        ('"has_more": "false", "next_cursor": "x9"', False),
        ('"next_page": 2, "total": 1', False),
    ],
)
def test_a_json_reply_that_is_one_page_of_several_has_a_shortfall(entry, goes_on):
    assert bool(read(f'{{{entry}, "data": [{{"lake": "Thun"}}]}}', "a.json").shortfalls) == goes_on


def test_json_lines():
    assert grid(read('{"a": 1}\n\n{"a": 2}\n', "log.jsonl").tables[0]) == [["a"], ["1"], ["2"]]


def test_a_gzipped_file_is_read_as_what_it_holds():
    assert grid(read(gzip.compress(b"a;b\n1;2"), "t.csv.gz", "application/gzip").tables[0]) == [["a", "b"], ["1", "2"]]


def test_a_feed():
    document = read(
        """<?xml version="1.0" encoding="ISO-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
        <entry><title>Genève</title><link href="/a"/></entry><entry><title>Zug</title></entry></feed>""".encode(
            "latin1"
        ),
        "feed",
    )
    assert document.title == "News"
    assert grid(document.tables[0]) == [["title", "link > href"], ["Genève", "/a"], ["Zug", ""]]


def test_xml_does_not_pull_in_files(tmp_path):
    (tmp_path / "note").write_text("private")
    body = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "note").as_uri()}">]><a><b>open &e;</b></a>'
    text = read(body, "a.xml").text
    assert "open" in text
    assert "private" not in text


def test_markdown():
    document = read(
        "---\nauthor: Survey office\n---\n# Lakes\n\n**Canton:** Bern\n**Count:** 2\n\n"
        "| Lake | Depth | Area |\n|---|---|---|\n| [Thun](thun.md) | 217 | 48 |\n| Biel | 74 | 39 |\n",
        "lakes.md",
    )
    assert document.title == "Lakes"
    assert fields(document) == {"author": "Survey office", "Canton": "Bern", "Count": "2"}
    assert document.tables[0].rows[0].cells[0].links[0].url == "https://example.org/thun.md"


def test_plain_text_is_unwrapped_and_stays_text():
    document = read(
        "Lakes\r\n=====\r\n\r\nThe lake lies at the northern edge of the <Alps> and is\r\nfed by the Aare.\r\n\r\n"
        "Depth: 217 m\r\nArea: 48 km²\r\n- cold\r\n",
        "notes.txt",
    )
    assert [(passage.kind, passage.text) for passage in document.passages] == [
        ("heading", "Lakes"),
        ("paragraph", "The lake lies at the northern edge of the <Alps> and is fed by the Aare."),
        ("paragraph", "Depth: 217 m\nArea: 48 km²"),
        ("item", "- cold"),
    ]
    assert fields(document) == {"Depth": "217 m", "Area": "48 km²"}


def test_chinese_text_with_no_declared_charset():
    assert fields(read("首都：北京\n人口：两千一百八十九万".encode("gbk"), "a.txt"))["首都"] == "北京"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_come_late_in_a_long_file(encoding):
    text = "Lake Zug;198\n" * 30_000 + "Größte Tiefe des Zürichsees;136\nVierwaldstättersee, südlich;214\n"
    assert decode(text.encode(encoding)) == text


def test_docx():
    source = docx.Document()
    source.add_heading("Lakes", 1)
    source.add_paragraph("Depth: ")._p.extend(
        parse_xml(f"<w:{change} {nsdecls('w')}><w:r><w:t>{text}</w:t></w:r></w:{change}>")
        for change, text in (("del", "200"), ("ins", "217"))
    )
    source.add_paragraph("cold", "List Bullet")
    table = source.add_table(3, 3)
    for row, texts in zip(
        table.rows, (["Canton", "Lake", "Area"], ["Bern", "Thun", "48"], ["", "Biel", "39"]), strict=True
    ):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))

    document = read(saved(source), "download")
    assert [(p.kind, p.text) for p in document.passages] == [
        ("heading", "Lakes"),
        ("paragraph", "Depth: 217"),
        ("item", "cold"),
    ]
    assert grid(document.tables[0]) == [["Canton", "Lake", "Area"], ["Bern", "Thun", "48"], ["Bern", "Biel", "39"]]


def test_a_web_page_under_another_name_is_a_web_page():
    assert read("<!DOCTYPE html><title>Sign in</title>", "report.pdf", "application/pdf").title == "Sign in"


@pytest.mark.parametrize(
    ("name", "make", "cause", "fault"),
    [
        ("a.json", lambda: '{"a":\n oops}', "not valid JSON .* line 2", "bad_reply"),
        ("a.html", lambda: "\n", "empty", "bad_reply"),
        ("a.gz", lambda: gzip.compress(b"words")[:-6], "damaged", "bad_reply"),
        ("a.gz", lambda: gzip.compress(bytes(limits.MAX_BYTES + 1), 1), "once unpacked", "too_large"),
        ("a.xml", lambda: "<a><b></a>", "not well-formed XML", "bad_reply"),
        ("a.png", lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "damaged or incomplete picture", "bad_reply"),
        ("a.bin", lambda: bytes(range(256)), "not text", "bad_reply"),
        ("a.xlsx", lambda: "just words", "named as XLSX", "bad_reply"),
        ("a.xlsx", lambda: zipped("xl/workbook.xml", "<"), "damaged", "bad_reply"),
        ("a.docx", lambda: zipped("word/document.xml", "<")[:-10], "damaged", "bad_reply"),
        ("a.zip", lambda: zipped("a.txt", "words"), "an archive", "bad_reply"),
        ("a.txt", lambda: bytes(limits.MAX_BYTES + 1), "50,000,000 bytes", "too_large"),
        ("a.docx", lambda: zipped("word/document.xml", bytes(limits.MAX_BYTES + 1)), "once unpacked", "too_large"),
        ("a.html", lambda: "<div>" * 5000 + "deep", "256 elements inside", "too_large"),
        ("a.html", lambda: "<table><tr><td>" * 500 + "deep", "256 elements inside", "too_large"),
        ("a.json", lambda: "[" * 300 + "]" * 300, "256 values inside", "too_large"),
        ("a.json", lambda: "[" * 100_000, "nested too deeply", "too_large"),
        ("a.html", lambda: "<table><tr><th>a<th colspan=999 rowspan=0>b" + "<tr><td>c" * 2000, "cells", "too_large"),
    ],
)
def test_refusals_name_the_file_and_the_cause(name, make, cause, fault):
    with pytest.raises(UnreadablePage, match=f"{name}: .*{cause}") as caught:
        read(make(), name)
    assert caught.value.fault == fault


@pytest.mark.parametrize("opening", ["<div>x", "<div>Label:</div><div>", "<dl><dt>a<dd>", "<span>"])
def test_nesting_within_the_limit_is_read(opening):
    depth = 250 // opening.count("<d") if "<dl" in opening else 250
    assert read(opening * depth + "<p>deep").text.endswith("deep")


@pytest.mark.parametrize(
    "markup",
    [
        '<w:rPr><w:rStyle w:val="Mark"/></w:rPr>',
        '<w:rPr><w:position w:val="8"/></w:rPr>',
        "<w:rPr><w:strike/></w:rPr>",
        '<w:footnoteReference w:customMarkFollows="1" w:id="2"/>',
    ],
)
def test_a_mark_in_a_docx_does_not_join_its_figure(markup):
    file = docx.Document()
    file.styles.add_style("Mark", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.superscript = True
    file.add_paragraph("Depth: 217")._p.append(parse_xml(f"<w:r {nsdecls('w')}>{markup}<w:t>2</w:t></w:r>"))
    assert fields(read(saved(file), "a.docx")) == {"Depth": "217"}


def test_a_tab_in_a_docx_does_not_make_one_number_of_two():
    file = docx.Document()
    file.add_paragraph("Berths\t12\t300")
    assert read(saved(file), "a.docx").text == "Berths 12\N{EM SPACE}300"


@pytest.mark.parametrize(("mark", "text"), [("<w:showingPlcHdr/>", "Port:"), ("", "Port: Pick one")])
def test_the_prompt_of_an_unfilled_control_in_a_docx_is_no_text(mark, text):
    file = docx.Document()
    content = "<w:sdtContent><w:r><w:t>Pick one</w:t></w:r></w:sdtContent>"
    file.add_paragraph("Port: ")._p.append(
        parse_xml(f"<w:sdt {nsdecls('w')}><w:sdtPr>{mark}</w:sdtPr>{content}</w:sdt>")
    )
    assert read(saved(file), "a.docx").text == text


EXPORTED = "<table><tr><th>Lake<th>Code<tr><td>Thun<td>007</table>"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("a.xlsx", EXPORTED),
        ("a.csv", EXPORTED),
        ("a.xlsx", "Lake,Code\nThun,007\n"),
        ("a.csv", 'Lake,Code\n="Thun",="007"\n'),
        (
            "a.xls",
            'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n'
            f"Content-Transfer-Encoding: quoted-printable\n\n{EXPORTED[:30]}=\n{EXPORTED[30:]}\n--b--\n",
        ),
    ],
)
def test_an_export_is_read_as_what_it_is(name, body):
    assert grid(read(body, name).tables[0]) == [["Lake", "Code"], ["Thun", "007"]]
