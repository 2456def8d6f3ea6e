"""What looking up many rows in a local sheet costs the embedded judge."""

import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from searchos_nb.session import research


def measure() -> dict[str, float]:
    return {f"{rows:,} rows, 1 in 20 of them absent from the sheet (s of CPU)": _run(rows) for rows in (2000, 20_000)}


def _run(rows: int) -> float:
    names = [f"Firm {number}x" for number in range(rows)]
    with tempfile.TemporaryDirectory() as folder:
        sheet = Path(folder, "firms.csv")
        lines = (f"{name},{number}\n" for number, name in enumerate(names) if number % 20)
        sheet.write_text("Company,Employees\n" + "".join(lines), encoding="utf-8")
        with patch.dict(os.environ, SEARCHOS_HOME=str(Path(folder, "home")), SEARCHOS_MODEL="local"):
            began = time.process_time()
            columns = {"Company": "text", "Employees": "integer"}
            session = research("Firms", columns=columns, rows=names, sources=[str(sheet)]).wait()
            spent = time.process_time() - began
        assert session.df["Employees"].count() == rows - rows // 20
    return round(spent, 1)
