"""Three analysts' jobs, from start to finish."""

import re
from pathlib import Path

import pandas as pd
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, Table

import searchos
from searchos import Budget, Column
from tests.support import lakes, prompts
from tests.support.files import RULED, pdf_of
from tests.support.lakes import infobox, page
from tests.support.server import Reply, Server

BODY = getSampleStyleSheet()["BodyText"]
PRICED = {"profiles": {"main": {"usd_per_million_in": 3, "usd_per_million_out": 15}}}


def test_enrich_suppliers():
    revenue, emissions = "2025 revenue (million EUR)", "Emissions (t)"
    names = ["Mercury", *(f"Supplier {n}" for n in range(1, 12))]
    suppliers = pd.DataFrame(
        {"Company": names, "Website": ["mercury-bank.example"] + [None] * 11, "Our price": 4711.25},
        index=range(100, 112),
    )
    routes = {f"/{n}": infobox(name, {"Revenue": f"€{n}0 million", "Parent": "Holdco"}) for n, name in enumerate(names)}
    routes["/0"] = infobox("Mercury", {"Revenue": "€9 billion", "Parent": "Bankco", "Site": "mercury-bank.example"})
    routes["/tools"] = infobox(
        "Mercury", {"Revenue": "€55 million", "Parent": "Toolco", "Site": "mercury-tools.example"}
    )
    report = [Paragraph("Annual report of Mercury, mercury-tools.example", BODY), PageBreak()]
    report.append(Paragraph("Mercury emitted 1,200 t in 2025. Its revenue was €57 million.", BODY))
    routes["/report"] = Reply(pdf_of(*report, title="Mercury annual report"), content_type="application/pdf")

    def search(request):
        query = request.query["q"]
        number = re.search(r"Supplier (\d+)", query)
        path = f"/{number[1]}" if number else "/tools" if "tools" in query else "/0"
        return {"results": [{"url": site.url(path), "title": query}]}

    def read(request):
        if at := prompts.line(request, "emitted"):
            cells = [{"column": 3, "line": at, "words": "€57 million"}, {"column": 5, "line": at, "words": "1,200 t"}]
            return {"rows": [{"row": 0, "cells": cells}]}
        reading = prompts.by_labels({revenue: "Revenue", "Parent": "Parent"})(request)
        if "mercury-tools" in request.text:
            reading["rows"][0] |= {"absent": [], "next": [{"do": "open", "at": site.url("/report")}]}
        return reading

    draft = {"columns": [{"name": "Company"}], "row_queries": ["{row}"]}
    with (
        Server({**routes, "/search": search}) as site,
        lakes.reader(Draft=draft, Reading=read, Rulings={}) as model,
    ):
        columns = {revenue: "number", "Parent": "text", emissions: "number"}
        options = {"context": "Website", **lakes.through(site), **model.options, **PRICED}
        trial = suppliers.searchos.enrich(columns, "Company", trial=5, **options).wait()
        assert (trial.projection.rows_left, 0 < trial.projection.usd < 10) == (7, True)

        s = suppliers.searchos.enrich(columns, "Company", budget=Budget(usd=10), **options).wait()
        assert list(s.df[revenue]) == [9000, *range(10, 120, 10)]
        assert (s.df[revenue].dtype, s.df.index.equals(suppliers.index)) == ("Float64", True)

        assert (
            s.set(100, "Website", "mercury-tools.example").evidence.query("row == 100")["status"][:1].item()
            == "withdrawn"
        )
        assert s.wait().df.loc[100, ["Website", "Parent", emissions]].tolist() == [
            "mercury-tools.example",
            "Toolco",
            1200,
        ]
        assert re.search(r"Mercury, 2025 revenue .*: 5[57] \[\d+\]; other sources give 5[57]", s.report())
        assert f"p. 2, <{site.url('/report')}#page=2>" in s.report()
        assert s.undo().wait().df.loc[100, "Parent"] == "Bankco"
        assert not [request for request in model.requests if "4711" in request.text.replace(",", "")]


def test_list_battery_plants():
    def listing(title, plants):
        rows = "".join(f"<tr><td>{n}</td><td>{size}</td><td>Firm {n[0]}</td></tr>" for n, size in plants.items())
        return page(title, f"<table><tr><th>Werk</th><th>Kapazität (GWh)</th><th>Betreiber</th></tr>{rows}</table>")

    plants = {"Göd": 40, "Goed": 40, "Wrocław": 86, "Arnstadt": 14, "Heide": 60}
    draft = {
        "columns": [{"name": "Plant"}, {"name": "Capacity (GWh)", "type": "number"}, {"name": "Remarks"}],
        "queries": ["Batteriewerke in Europa"],
    }

    def operators(request):
        cells = {
            r.id: {"column": r.wanted["Operator"], "line": prompts.line(request, r.name), "words": f"Firm {r.name[0]}"}
            for r in prompts.rows(request)
        }
        return {"rows": [{"row": row, "cells": [cell]} for row, cell in cells.items()]}

    replies = {
        "Listing": lambda request: {
            "rules": [{"source": prompts.line(request, "Betreiber"), "take": lakes.TAKE}],
            "complete": True,
        },
        "Reading": operators,
        "Verdicts": {},
    }
    with Server({"/werke": listing("Batteriewerke", plants)}) as site, lakes.reader(Draft=draft, **replies) as model:

        def notebook():
            options = {"start": False, "budget": Budget(calls=2), **lakes.through(site), **model.options}
            s = searchos.research("List every European battery plant.", **options).wait()
            s.drop_column("Remarks").resume().wait()
            ending = s.status, s.stop_reason
            s.drop_rows({"Plant": "Heide"}).merge_rows({"Plant": "Göd"}, {"Plant": "Goed"}).wait()
            return s.resume(Budget(calls=20)).wait().add_column("Operator").wait(), ending

        s, (status, reason) = notebook()
        assert (status, reason.startswith("5 rows"), "budget" in reason) == ("partial", True, True)
        assert s.df.values.tolist() == [["Göd", 40, "Firm G"], ["Wrocław", 86, "Firm W"], ["Arnstadt", 14, "Firm A"]]
        assert s.evidence.query("chosen and column == 'Plant'")["row"].tolist() == list(s.df.index)
        assert (site.queries, len(site.requests("/werke"))) == (["Batteriewerke in Europa"], 1)

        site.routes["/werke"] = listing("Batteriewerke", plants | {"Debrecen": 100})
        assert list(s.refresh().wait().df["Plant"]) == ["Göd", "Wrocław", "Arnstadt", "Debrecen"]


def test_refresh_deadlines_each_quarter():
    def brochure(deadline):
        table = Table([["University", "Deadline"], ["Cedar University", deadline], ["Larch College", "9 May 2031"]])
        table.setStyle(RULED)
        Path("brochures/all.pdf").write_bytes(pdf_of(table))

    def notebook():
        deadline = Column("Deadline", "date", minimum=2031)
        names = [f"{tree} University" for tree in ("Alder", "Birch", "Cedar", "Damson")]
        sources = {"sources": ["searxng", "brochures"], "endpoints": {"searxng": site.url()}, "allow": ["127.0.0.1"]}
        s = searchos.research("Application deadlines", ["University", deadline], rows=names, **sources).wait()
        return s.set({"University": "Birch University"}, "Deadline", "2031-02-02").wait()

    def announce(tree, deadline):
        site.routes[f"/{tree}"] = infobox(f"{tree} University", {"Deadline": deadline, "Students": "900"})

    Path("brochures").mkdir()
    brochure("3 March 2031")
    with Server() as site:
        for tree, deadline in (("Alder", "15 January 2031"), ("Birch", "1 February 2031"), ("Damson", "4 April 2030")):
            announce(tree, deadline)
        first = notebook()
        assert first.df["Deadline"].dt.strftime("%F").fillna("").tolist() == [
            "2031-01-15",
            "2031-02-02",
            "2031-03-03",
            "",
        ]
        first.close()

        for tree, deadline in (("Alder", "31 January 2031"), ("Birch", "5 February 2031"), ("Damson", "4 April 2031")):
            announce(tree, deadline)
        brochure("10 March 2031")
        requests = len(site.log)
        s = notebook()
        assert len(site.log) == requests  # but the brochure is a local file, whose change is noticed
        (line,) = s.diff().itertuples()
        assert (line.key, line.old, line.new) == ("Cedar University", "2031-03-03", "2031-03-10")
        assert ("3 March 2031" in line.old_quote, "10 March 2031" in line.new_quote) == (True, True)
        diff = s.refresh().wait().diff()
    assert diff[["key", "old", "new"]].values.tolist() == [
        ["Alder University", "2031-01-15", "2031-01-31"],
        ["Damson University", None, "2031-04-04"],
    ]
    assert s.states["Deadline"].tolist() == ["found", "pinned", "found", "found"]
    joined = s.df[s.df["Deadline"] > "2031-03-01"].join(
        s.evidence.query("chosen and column == 'Deadline'").set_index("row")
    )
    assert joined["page"].fillna(0).tolist() == [1, 0]
    assert pd.read_excel(s.export("review.xlsx"))["Deadline"][0] == pd.Timestamp("2031-01-31")
    assert pd.read_parquet(s.export("review.parquet"))["Deadline [source]"][2].endswith("all.pdf#page=1")
    assert "31 January 2031" in s.export("review.html").read_text()
