"""Where each element of a web page stands in its document's text."""

from bisect import bisect_left, bisect_right

from lxml.etree import _Element as Element

from searchos_nb.pages.document import Span
from searchos_nb.pages.nodes import Block


class ElementSpans:
    """Maps each element to its span in the document's text.

    A position counts the characters that the walker has read. The text has separators between blocks as well.
    """

    def __init__(self) -> None:
        self.extents: dict[Element, tuple[int, int]] = {}  # the positions at which an element's words start and end
        self.data_tables: set[Element] = set()
        self.has_collapsed_items = False  # hidden rows or cards were read
        self.blocks: list[Block] = []
        self._starts: list[int] = []

    @property
    def text_length(self) -> int:
        """The number of characters that the page shows."""
        return sum(len(block.text) for block in self.blocks)

    def add(self, block: Block, position: int) -> None:
        """Record a block, and the position at which it starts."""
        self.blocks.append(block)
        self._starts.append(position)

    def release(self) -> None:
        """Let go of the elements and blocks one by one. Freed all at once, a large page's would stop other threads."""
        while self.extents:
            self.extents.popitem()
        while self.blocks:
            self.blocks.pop()

    def block_lengths(self, start: int, end: int) -> list[int]:
        """The lengths of the blocks that the positions from `start` to `end` touch."""
        first = max(0, bisect_right(self._starts, start) - 1)
        last = bisect_left(self._starts, end)
        return [len(block.text) for block in self.blocks[first:last]]

    def words_near(self, position: int, reach: int) -> str:
        """The words that follow a position in its block, or else those before it."""
        if not self.blocks:
            return ""
        number = max(0, bisect_right(self._starts, position) - 1)
        text = self.blocks[number].text
        at = position - self._starts[number]
        return text[at : at + reach].strip() or text[max(0, at - reach) : at].strip()

    def span(self, element: Element) -> Span | None:
        """Where an element's words stand in the text. It is known once the blocks are written."""
        if (extent := self.extents.get(element)) is None:
            return None
        start, last = self._offset(extent[0]), self._offset(extent[1] - 1)
        return None if start is None or last is None or last < start else Span(start, last + 1)

    def _offset(self, position: int) -> int | None:
        """The offset in the document's text for a position, or None if its block was not written."""
        if (number := bisect_right(self._starts, position) - 1) < 0:
            return None
        block = self.blocks[number]
        return None if block.start is None else block.start + min(position - self._starts[number], len(block.text) - 1)
