"""What the user says while a call is under way outranks its reply."""

import pytest

from tests.support import lakes, prompts
from tests.support.lakes import page, path, steady_reader
from tests.support.scripts import DEPTH, ORTA, end, until
from tests.support.server import Server


def during(research, site, kind, act, replies, **options):
    """Research, and `act` on the session while the first call of that `kind` is under way."""
    box, done = [], []
    normal = replies.pop(kind)

    def script(r):
        if not done:
            done.append(1)
            until(lambda: box)
            act(box[0])
        return normal(r)

    with steady_reader(**{kind: script}, **replies) as model:
        box.append(research(site, model, **options))
        return end(box[0]), model


def say(text):
    """A steer that waits for its reply."""

    def act(s):
        s.steer(text)
        until(lambda: len(s.conversation) > 1 or s.conversation.iloc[-1].astype(str).str.contains("Will do").any())

    return act


def test_dropping_a_column_while_the_list_is_read(site, research):
    s, _ = during(research, site, "Listing", lambda s: s.drop_column("Area (km²)"), {"Listing": lakes.read_list})
    assert "fault in searchos" not in s.stop_reason


def test_describing_the_key_while_the_list_is_read(site, research):
    s, _ = during(
        research,
        site,
        "Listing",
        lambda s: s.edit_column("Lake", description="its English name"),
        {"Listing": lakes.read_list},
    )
    assert len(s.df) == 5


def test_two_column_edits_while_the_list_is_read(site, research):
    def act(s):
        s.edit_column("Area (km²)", unit="ha")
        s.add_column("Country")

    s, _ = during(research, site, "Listing", act, {"Listing": lakes.read_list})
    assert 370 not in s.df.iloc[:, 1].dropna().tolist()


def test_a_steer_for_more_rows_while_the_list_is_read(site, research):
    s, _ = during(
        research,
        site,
        "Listing",
        say("Add the Austrian ones"),
        {"Listing": lakes.read_list, "Revision": {"queries": ["Austrian lakes"], "reply": "Will do."}},
    )
    assert "Austrian lakes" in site.queries and len(s.df) == 5


def test_a_reread_steer_turns_away_the_reading_under_way(research):
    def read(r):
        return prompts.quoting("150 m" if "Use the 1990" in r.text else "143 m")(r)

    with Server({"/o": page("Lake Orta", "<p>It is 143 m deep now.</p><p>In 1990 it was 150 m deep.</p>")}) as site:
        s, _ = during(
            research,
            site,
            "Reading",
            say("Use the 1990 depth"),
            {
                "Reading": read,
                "Revision": {"reread_columns": ["Depth (m)"], "guidance": "Use the 1990 depth", "reply": "Will do."},
            },
            **ORTA,
        )
    assert s.df["Depth (m)"].tolist() == [150]


@pytest.mark.parametrize(
    "text,change",
    [
        ("Drop Garda", {"drop_rows": ["Garda"]}),
        ("Drop the area", {"drop_columns": ["Area"]}),
        ("Add Lake Iseo and Idro", {"add_rows": [["Lake Iseo"], ["Lago d'Idro"]]}),
        ("Don't use that site", {"block": ["www.bbc.com"]}),
        ("Show the max depth first", {"block": ["x.com"]}),
    ],
)
def test_a_steer_that_is_not_carried_out_says_so(site, research, text, change):
    with steady_reader(Revision=change | {"reply": "I have done that."}) as model:
        s = research(site, model).wait(60)
        end(s.steer(text))
    with s.read() as state:
        assert state.conversation[-1].text.startswith(("This could not be done.", "Only part of this was done."))


def test_undo_during_a_refresh(site, research):
    with steady_reader() as model:
        s = research(site, model, columns=DEPTH, rows=["Lake Como"]).wait(60)
        s.add_rows(["Lake Orta"]).wait(60)
        html, hit = site.routes[path("Lake Orta")], []

        def slow(_):
            if not hit:
                hit.append(1)
                s.undo()
            return html

        site.routes[path("Lake Orta")] = slow
        end(s.refresh())
    assert "fault in searchos" not in s.stop_reason
