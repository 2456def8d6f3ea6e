"""The calls that made the sessions in `format-1/`, and what a session shows as plain data."""

import json

import pandas as pd

import searchos

WEB = {"sources": ["searxng"], "model": "openai/scripted"}
DEPTH = searchos.Column("Depth (m)", "number", minimum=0, description="at the deepest point")


def researched(**options):
    return searchos.research("List the Alpine lakes with their area and depth.", **WEB, **options)


def edited(**options):
    columns = ["Lake", searchos.Column("Area (km²)", "number", format=",.1f"), DEPTH]
    return searchos.research("How large and deep are the Alpine lakes?", columns, key="Lake", **WEB, **options)


def enriched(**options):
    mine = pd.DataFrame(
        {
            "Lake": ["Lake Garda", "Lake Como", "Lake Orta"],
            "Depth (m)": [None, 410.0, None],
            "Visited": pd.to_datetime(["2021-06-01", None, "2023-08-15"]),
        },
        index=["a", "b", "c"],
    )
    return searchos.enrich(mine, [DEPTH], key=["Lake"], trial=1, **WEB, **options)


def given_rows(**options):
    rows = ["Lake Thun", "Lake Brienz", "Lake Nowhere"]
    return searchos.research("How deep is each lake?", ["Lake", DEPTH], rows=rows, **WEB, **options)


def keyless(**options):
    columns = {"Lake": "text", "Surface (km²)": "number", "Max. depth": "number"}
    return searchos.research("List of Alpine lakes", columns, sources=["searxng"], **options)


CALLS = [researched, edited, enriched, given_rows, keyless]


def shown(session):
    frames = {"df": session.df, "states": session.states, "evidence": session.evidence}
    plain = {name: json.loads(frame.to_json(orient="split", date_format="iso")) for name, frame in frames.items()}
    return plain | {"notes": session.notes, "answer": session.answer, "calls": session.usage.calls}


def assert_shows(session, then):
    """Later versions may add columns to `evidence`, but every old one keeps its values."""
    now = shown(session)
    kept = [now["evidence"]["columns"].index(column) for column in then["evidence"]["columns"]]
    assert [[line[place] for place in kept] for line in now["evidence"]["data"]] == then["evidence"]["data"]
    for part in ("df", "states", "notes", "answer", "calls"):
        assert now[part] == then[part], part
    assert session.status == then["status"]
    assert session.verify().empty
