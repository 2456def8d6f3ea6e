"""How fast the embedded reader and the embedder run."""

import asyncio
import statistics
import time

from searchos_nb.models import Embedder, Reader
from searchos_nb.settings import Settings

SENTENCE = "Lake {0} lies north of the old town, covers {0} square kilometres and is at most {0}0 metres deep. "


def measure() -> dict[str, float]:
    return asyncio.run(_measure())


async def _measure() -> dict[str, float]:
    settings = Settings.read()
    reader, embedder = Reader(settings), Embedder(settings)
    await reader.ready()
    await embedder.embed(["warm"])
    figures = {}
    for sentences in (2, 10):
        passage = "".join(SENTENCE.format(number) for number in range(1, sentences + 1))
        times = []
        for number in range(5):  # a new question each time, since answers are remembered
            began = time.process_time()
            await reader.answer(f"How deep is Lake {number}?", passage)
            times.append(time.process_time() - began)
        figures[f"reader, a passage of {len(passage.split())} words (CPU ms)"] = 1000 * statistics.median(times)
    began = time.process_time()
    await embedder.embed([f"Maximum depth {number}" for number in range(200)])
    figures["embedder, a label (CPU ms)"] = 1000 * (time.process_time() - began) / 200
    return figures
