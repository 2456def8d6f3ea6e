"""The embedded reader: it points at the words of a passage that answer a question, or abstains."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from searchos_nb.models.encoder import Array, Encoder
from searchos_nb.models.weights import Progress
from searchos_nb.models.worker import Lazy
from searchos_nb.settings import Settings

# In tokens. The first two are what the model was trained with.
WINDOW = 384
LONGEST_QUESTION = 64
OVERLAP = 96
LONGEST_ANSWER = 30


class Answer(NamedTuple):
    start: int  # passage[start:end] is the answer
    end: int
    margin: float  # by how much it beat "no answer", in logits; always above zero


class Reader:
    """Cheap to make. The model is downloaded and loaded on the first question."""

    def __init__(self, settings: Settings, on_progress: Progress | None = None) -> None:
        """`on_progress(done, total)` is called with bytes, from another thread, and only during a download."""
        self._model = Lazy(settings.reader, ("vocab.json", "merges.txt"), _Roberta, on_progress)

    async def ready(self) -> None:
        await self._model.use(lambda model: None)

    async def answer(self, question: str, passage: str) -> Answer | None:
        """Raises ModelError if the model cannot be had. Time grows with the passage, so narrow it first."""
        if not passage.strip():
            return None
        return await self._model.use(lambda model: model.answer(question, passage))


class _Roberta:
    def __init__(self, folder: Path) -> None:
        from tokenizers import ByteLevelBPETokenizer

        # It is told of no special tokens, so a "</s>" on a page stays text.
        self._tokenizer = ByteLevelBPETokenizer(
            str(folder / "vocab.json"), str(folder / "merges.txt"), trim_offsets=True
        )
        self._open, self._close = (self._tokenizer.token_to_id(mark) for mark in ("<s>", "</s>"))
        self._encoder = Encoder(folder)
        self._ends = self._encoder.dense("qa_outputs")
        self.answer = lru_cache(1024)(self._answer)

    def _answer(self, question: str, passage: str) -> Answer | None:
        asked, text = (self._tokenizer.encode(part.encode(errors="replace").decode()) for part in (question, passage))
        head = [self._open, *asked.ids[:LONGEST_QUESTION], self._close, self._close]
        tokens, offsets = text.ids, text.offsets
        length = WINDOW - len(head) - 1
        answers = []
        for at in range(0, max(1, len(tokens) - OVERLAP), length - OVERLAP):
            (vectors,) = self._encoder([[*head, *tokens[at : at + length], self._close]])
            scores = self._ends(vectors)
            first, last, score = _best_span(scores[len(head) : -1])
            start, end = offsets[at + first][0], offsets[at + last][1]
            words = passage[start:end]
            margin = score - float(scores[0].sum())  # pointing at the opening token means "no answer"
            if margin > 0 and words.strip():
                answers.append(Answer(end - len(words.lstrip()), start + len(words.rstrip()), margin))
        return max(answers, key=lambda answer: answer.margin, default=None)


def _best_span(scores: Array) -> tuple[int, int, float]:
    """`scores` holds, for each token, how well it would start the answer and how well it would end it."""
    spans = scores[:, :1] + scores[:, 1]
    allowed = np.triu(np.tri(len(scores), k=LONGEST_ANSWER - 1, dtype=bool))
    first, last = divmod(int(np.where(allowed, spans, -np.inf).argmax()), len(scores))
    return first, last, float(spans[first, last])
