"""The contacts in a site's header, footer or sidebar are the site's."""

import pytest

import searchos
from searchos_nb.extract.site_contacts import without_site_contacts
from searchos_nb.pages import parse

CONTACTS = "<p>Phone: 555-0100</p><p>Write to: info@ashby.example</p><p>Ruf: +41 33 555 01 00</p>"
BODY = "<h1>Bruno Salk</h1><p>Office: Hall 2</p>"


def labels(html, url="https://ashby.example/people/7"):
    page = without_site_contacts(parse(html.encode(), url, "text/html"), ["Bruno Salk"])
    return [field.label for field in page.fields if not field.parents]


@pytest.mark.parametrize(
    "html",
    [
        f"{BODY}<footer>{CONTACTS}</footer>",
        f"<div><header>{CONTACTS}</header>{BODY}</div>",
        f"{BODY}<div id=footer>{CONTACTS}</div>",
        f"<main><article>{BODY}</article><aside><h2>Geology</h2>{CONTACTS}</aside></main>",
        f"<div class=strip>{CONTACTS}</div><main>{BODY}</main>",
        f"<div><div role=main>{BODY}</div><aside><h2>Geology</h2>{CONTACTS}</aside></div>",
    ],
)
def test_a_sites_contacts_are_no_fields_of_the_row(html):
    assert labels(html) == ["Office"]


@pytest.mark.parametrize(
    "html",
    [
        f"<article>{BODY}<footer>{CONTACTS}</footer></article>",
        f"<main>{BODY}<aside>{CONTACTS}</aside></main>",
        f"<header>{BODY}{CONTACTS}</header><main><p>He studies rivers.</p></main>",
        f"<header>{CONTACTS}</header>{BODY}<footer>© 2025 Bruno Salk</footer>",
        f"<meta property=og:site_name content='Bruno Salk'>{BODY}<footer>{CONTACTS}</footer>",
    ],
)
def test_contacts_in_the_content_or_beside_the_rows_name_stay(html):
    assert "Phone" in labels(html)


@pytest.mark.parametrize("url", ["https://salk.example/", "https://www.bruno-salk.example/about"])
def test_the_footer_of_a_rows_own_site_is_its_own(url):
    assert "Phone" in labels(f"{BODY}<footer>{CONTACTS}</footer>", url)


def test_a_margins_other_facts_stay():
    assert labels(f"{BODY}<footer><p>Updated: 01.02.2024</p>{CONTACTS}</footer>") == ["Office", "Updated"]


def test_a_row_gets_its_own_phone_or_none(tmp_path):
    (folder := tmp_path / "people").mkdir()
    people = {"Ada Fenwick": "<p>Phone: 555-0161</p>", "Bruno Salk": ""}
    for name, own in people.items():
        html = f"<title>{name} | Ashby College</title><h1>{name}</h1>{own}<footer>{CONTACTS}</footer>"
        (folder / f"{name}.html").write_text(html)
    options = {"sources": [str(folder)], "model": "local", "home": tmp_path / "home"}
    session = searchos.research("Phones", columns=["Name", "Phone"], rows=list(people), **options).wait()
    assert session.df.set_index("Name")["Phone"].dropna().to_dict() == {"Ada Fenwick": "555-0161"}
