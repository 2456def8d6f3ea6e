import pytest

from searchos_nb.text import language_of, terms, words
from searchos_nb.values import Column, Unreadable, identity, read


@pytest.mark.parametrize("text", ["007", "NA", "None", "3.10", "=1+1", "<b>x</b>"])
def test_text_stays_text(text):
    assert read(f" {text}[1] ", Column("Code")).data == text


@pytest.mark.parametrize("text", ["", " ", "—", "?", "n/a", "N/A", "Unknown", "TBA", "未知"])
def test_a_placeholder_is_no_value(text):
    with pytest.raises(Unreadable, match="no value"):
        read(text, Column("Code"))


@pytest.mark.parametrize(
    ("kind", "text", "data"),
    [
        ("bool", "Yes (since 2019)", True),
        ("bool", "✗", False),
        ("bool", "否", False),
        ("url", "See https://example.org/a_(b).", "https://example.org/a_(b)"),
        ("url", "(www.example.org)", "www.example.org"),
        ("list", "French, German and Italian", ("French", "German", "Italian")),
        ("list", "France, Trinidad and Tobago", ("France", "Trinidad and Tobago")),
        ("list", "Paris, Texas; Rome", ("Paris, Texas", "Rome")),
        ("list", "Acme, Inc., Bolt (US, UK)", ("Acme, Inc.", "Bolt (US, UK)")),
        ("list", "Rock and roll", ("Rock and roll",)),
        ("list", "北京、上海", ("北京", "上海")),
    ],
)
def test_reads_other_types(kind, text, data):
    assert read(text, Column("X", kind)).data == data


@pytest.mark.parametrize(
    ("kind", "text"), [("bool", "No data"), ("bool", "No. 5"), ("bool", "10"), ("url", "javascript:alert(1)")]
)
def test_refuses_other_types(kind, text):
    with pytest.raises(Unreadable):
        read(text, Column("X", kind))


def test_a_category_is_one_of_its_choices():
    column = Column("Kind", "category", choices=["Public", "Private"])
    assert [read(text, column).data for text in ("PUBLIC", "a private university")] == ["Public", "Private"]
    for text in ("Charity", "not public", "public or private"):
        with pytest.raises(Unreadable):
            read(text, column)


@pytest.mark.parametrize(
    ("a", "b"),
    [("Lake  Geneva", "lake geneva."), ("O’Neil", "O'Neil"), ("A – B", "A-B"), ("ＧＰＴ-4", "GPT‑4"), (8.0, "8")],
)
def test_spellings_of_one_key_merge(a, b):
    assert identity(a) == identity(b)


def test_different_keys_never_merge():
    keys = ["GPT-4", "GPT-4o", "C", "C++", "C#", "3.1", "3.10", "31", "007", "7", "-7", "Peña", "Pena", ".NET", "NET"]
    assert len({identity(key) for key in keys}) == len(keys)


def test_words():
    assert words("Zürich's C++ 3.10, 1,234 km²") == ["zurich", "c++", "3.10", "1234", "km2"]
    assert words("瑞士的湖泊GDP") == ["瑞士", "的", "湖泊", "gdp"]
    assert words("東京タワー 서울시") == ["東京", "京タ", "タワ", "ワー", "서울", "울시"]
    assert words("हिन्दी भाषा") == ["हिन्दी", "भाषा"]
    assert terms("The lakes of 瑞士的湖泊") == ["lake", "瑞士", "湖泊"]


@pytest.mark.parametrize(
    ("text", "language"),
    [("", "en"), ("Lake 湖 of the north", "en"), ("列出 GPT-4 的参数", "zh"), ("東京の人口", "ja"), ("Озеро", "ru")],
)
def test_language_follows_script(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "This email address is being protected from spambots. You need JavaScript enabled to view it.",
        "[object Object]",
        "${row.email}",
        "Log in to view",
        "j***@example.org",
        "0171 ****",
        "NULL",
        "\\N",
        "0001-01-01T00:00:00Z",
        "020 7•• ••• Show number",
        "Not provided",
    ],
)
def test_what_stands_in_for_a_value_is_none(text):
    with pytest.raises(Unreadable, match="no value"):
        read(text, Column("Contact"))


@pytest.mark.parametrize("text", ["Coming soon", "Details to follow…", "(not yet announced)", "Photo coming soon!"])
def test_a_promise_is_a_value_only_of_a_status(text):
    with pytest.raises(Unreadable, match="only promises"):
        read(text, Column("Venue"))
    assert read(text, Column("Availability")).data == text


@pytest.mark.parametrize("name", ["Email", "Phone", "Postal address"])
def test_none_is_no_address_but_may_be_another_value(name):
    with pytest.raises(Unreadable, match="there is none"):
        read("None", Column(name))
    assert read("None", Column("Allergens")).data == "None"


@pytest.mark.parametrize(
    "text", ["****", "Things to Come", "JavaScript", "Show Boat", "Sign In Stranger", "Not Guilty"]
)
def test_a_name_that_is_like_a_stand_in_is_kept(text):
    assert read(text, Column("Title")).data == text


def test_a_tick_with_a_word_is_read_unless_they_disagree():
    column = Column("Duplex", "bool")
    assert [read(text, column).data for text in ("✔ Yes", "✓ Included", "✓*", "✘ Not included")] == [1, 1, 1, 0]
    assert [read(text, column).data for text in ("Yes ✔️", "No ✗", "Included", "Not included")] == [1, 0, 1, 0]
    assert [read(text, column).data for text in (":white_check_mark:", ":x:")] == [1, 0]
    for text in ("✓ No", "✓ Not included", "No ✓"):
        with pytest.raises(Unreadable):
            read(text, column)
