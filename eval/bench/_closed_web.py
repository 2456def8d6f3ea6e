"""The closed web: stored pages and a server for them, in the folder that CLOSED_WEB names."""

import gzip
import json
import os
import runpy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch


def is_there() -> bool:
    return bool(os.environ.get("CLOSED_WEB"))


def pages() -> Iterator[dict[str, Any]]:
    """Those that are stored as text, each with its url, content_type and body."""
    for file in sorted(Path(os.environ["CLOSED_WEB"]).glob("pages-*.jsonl.gz")):
        with gzip.open(file, "rt", encoding="utf-8") as lines:
            yield from (page for page in map(json.loads, lines) if "body" in page)


@contextmanager
def serving(milliseconds: int, faults: float = 0) -> Iterator[None]:
    """Every request goes to it, and takes that long. `faults` is the share of them that fail."""
    serve = runpy.run_path(str(Path(os.environ["CLOSED_WEB"], "serve.py")))["closed_web"]
    with serve(milliseconds, faults) as server, patch.dict(os.environ, server.environment()):
        yield
