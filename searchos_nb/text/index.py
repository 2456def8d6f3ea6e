"""Finds which of many short texts, such as a column's cells, have a word."""

from array import array
from collections.abc import Iterable

import numpy as np

from searchos_nb.text.words import words


class WordIndex:
    """An index from words to the texts that may have them. The caller checks each candidate."""

    def __init__(self, texts: Iterable[str]) -> None:
        # Sorted hashes take a tenth of a dictionary's memory.
        hashes, counts = array("q"), array("i")
        for found in map(words, texts):
            hashes.extend(map(hash, found))
            counts.append(len(found))
        order = np.argsort(hashes, kind="stable")
        self._hashes = np.array(hashes)[order]
        self._owners = np.arange(len(counts), dtype=np.int32).repeat(np.array(counts))[order]
        self._count = len(counts)

    def candidates(self, wanted: Iterable[str]) -> list[int]:
        """The numbers of the texts that have the rarest of these words, in order. With no words, those of all texts."""
        hashes = list(map(hash, wanted))
        if not hashes:
            return list(range(self._count))
        firsts = self._hashes.searchsorted(hashes, "left")
        lasts = self._hashes.searchsorted(hashes, "right")
        rarest = (lasts - firsts).argmin()
        return list(dict.fromkeys(self._owners[firsts[rarest] : lasts[rarest]].tolist()))
