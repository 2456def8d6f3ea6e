"""The sizes past which a file is refused. docs/limits.md states the same figures."""

from searchos_nb.errors import UnreadablePage

MAX_BYTES = 50_000_000  # of a file, and of what it unpacks to
MAX_DEPTH = 256  # elements or JSON values inside one another
MAX_CELLS = 1_000_000  # in one document's tables, with merged cells counted in each place that they cover
MAX_PDF_PAGES = 2_000
MAX_OCR_PAGES = 50  # of one file; the rest are shortfalls


def check(amount: int, limit: int, what: str) -> None:
    """Raise UnreadablePage if `amount` is over `limit`. `what` names the things counted, for the message."""
    if amount > limit:
        raise UnreadablePage(f"it has more than {limit:,} {what}", "too_large")
