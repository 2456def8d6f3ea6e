"""How fast pages are read, and whether time and memory grow in step with their size."""

import io
import time
import tracemalloc

from eval.bench import _closed_web as closed_web
from searchos_nb.pages import parse

_SENTENCE = "The lake lies at the northern edge of the Alps and is fed by a river."


def measure() -> dict[str, float]:
    figures = _real_pages() if closed_web.is_there() else {}
    for name, tenth, whole in (
        ("a 5 MB page", _page(500_000), _page(5_000_000)),
        ("a 500-page PDF", _pdf(50), _pdf(500)),
    ):
        parse(tenth, "https://example.org/")  # so that imports are not timed
        seconds, peak = _seconds(whole), _peak_bytes(whole)
        figures[f"Parsing {name} (s of CPU)"] = seconds
        figures[f"Parsing {name}: time over that of a tenth its size (10 is linear)"] = seconds / _seconds(tenth)
        figures[f"Parsing {name}: peak Python memory (MB)"] = peak / 1e6
        figures[f"Parsing {name}: memory over that of a tenth its size (10 is linear)"] = peak / _peak_bytes(tenth)
    return figures


def _real_pages() -> dict[str, float]:
    times = [_seconds(page["body"].encode(), page["url"], page["content_type"]) for page in closed_web.pages()]
    return {"Parsing a closed-web HTML page, mean (ms of CPU)": 1000 * sum(times) / len(times)}


def _seconds(body: bytes, url: str = "https://example.org/", content_type: str = "") -> float:
    start = time.process_time()
    parse(body, url, content_type)
    return time.process_time() - start


def _peak_bytes(body: bytes) -> int:
    tracemalloc.start()
    try:
        parse(body, "https://example.org/")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _page(size: int) -> bytes:
    """Half prose and half one long table."""
    paragraph = f"<p><b>Note:</b> {_SENTENCE} {_SENTENCE}</p>"
    row = '<tr><td><a href="/lakes/{0}">Lake {0}</a></td><td>Bern</td><td>{0} m</td></tr>'
    rows = "".join(map(row.format, range(size // 2 // len(row.format(10_000)))))
    prose = paragraph * (size // 2 // len(paragraph))
    return f"<html>{prose}<table><tr><th>Lake<th>Canton<th>Depth{rows}</table>".encode()


def _pdf(pages: int) -> bytes:
    """Each page has twenty lines of prose and a ruled table of twenty rows."""
    from reportlab.pdfgen.canvas import Canvas  # type: ignore[import-untyped]

    buffer = io.BytesIO()
    canvas = Canvas(buffer)
    for page in range(pages):
        for line in range(20):
            canvas.drawString(70, 760 - 14 * line, _SENTENCE)
        for line in range(20):
            for column, text in enumerate((f"Lake {page}-{line}", "Bern", f"{line} m")):
                canvas.drawString(75 + 140 * column, 436 - 18 * line, text)
        canvas.grid([70 + 140 * column for column in range(4)], [450 - 18 * line for line in range(21)])
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()
