import pytest

LARGE_LAKES = 16


def depths(ran):
    return {row["Lake"]: row["Maximum depth (m)"] for row in ran.json["rows"]}


def test_without_the_reader_the_tables_still_fill_and_it_says_so(cli):
    for _ in range(2):
        status, out, err = cli("demo")
        (geneva,) = (line for line in out.splitlines() if line.startswith("| Lake Geneva ["))
        assert status == 0
        assert "| 580 [" in geneva and "| 310 [" in geneva
        assert out.count("\n| Lake ") == 1 + LARGE_LAKES
        assert "SEARCHOS_READER" in err and "is partial" in err


def test_the_users_settings_do_not_change_the_demo(cli, site, model, monkeypatch):
    for name, value in {"BUDGET__SECONDS": "0", "ALLOW": "example.org", "EFFORT": "huge", "SOURCES": "serper"}.items():
        monkeypatch.setenv(f"SEARCHOS_{name}", value)
    assert depths(cli("demo", "-f", "json"))["Lake Thun"] == 217
    assert (model.requests, site.log) == ([], [])


@pytest.mark.reader
def test_with_the_reader_prose_is_read_and_what_no_page_gives_stays_blank(cli):
    ran = cli("demo", "-f", "json")
    found = depths(ran)
    assert (ran.json["status"], len(found)) == ("done", LARGE_LAKES)
    assert (found["Lake Walen"], found["Lake Murten"], found["Lake Sihl"]) == (151, 45, None)
