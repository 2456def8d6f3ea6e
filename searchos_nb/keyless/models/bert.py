"""The two small models, run in numpy, which spares users a gigabyte of PyTorch.

The `Embedder` says how alike short texts are in meaning. The `Reader` finds the answer to a question in a passage.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from searchos_nb.keyless.models.dense import Array, Dense, exact_dense, quick_dense
from searchos_nb.keyless.models.loading import CONFIG, WEIGHTS, LazyModel, Progress, is_folder
from searchos_nb.settings import Settings


class Norm(NamedTuple):
    """Layer normalisation."""

    weight: Array
    bias: Array
    epsilon: float

    def __call__(self, x: Array) -> Array:
        x -= x.mean(axis=-1, keepdims=True)
        x *= (np.vecdot(x, x)[:, None] / x.shape[-1] + self.epsilon) ** -0.5
        x *= self.weight
        x += self.bias
        return x


class Layer(NamedTuple):
    """The weights of one transformer layer."""

    project: Dense  # to the queries, keys and values, side by side
    merge: Dense
    after_attention: Norm
    widen: Dense
    narrow: Dense
    after_feeding: Norm


class Weights:
    """A model's tensors, each read from its file when it is asked for."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        self.family = self.config["model_type"]
        if self.family not in ("bert", "roberta") or self.config["hidden_act"] != "gelu":
            raise ValueError(f"only BERT and RoBERTa models can be run, not {self.family}")
        file: Any = safe_open(folder / WEIGHTS, "numpy")
        names = file.keys()
        self._read = file.get_tensor
        self._names = {name.removeprefix(f"{self.family}."): name for name in names}

    def __getitem__(self, name: str) -> Array:
        tensor: Array = self._read(self._names[name]).astype(np.float32, copy=False)
        return tensor

    def weight_and_bias(self, *names: str) -> tuple[Array, Array]:
        """A layer's weights and biases. Several layers that take the same input are joined into one."""
        weight, bias = (np.concatenate([self[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
        return weight, bias

    def norm(self, name: str) -> Norm:
        return Norm(*self.weight_and_bias(f"{name}.LayerNorm"), self.config["layer_norm_eps"])

    def layer(self, number: int, dense: Callable[[Array, Array], Dense]) -> Layer:
        name = f"encoder.layer.{number}"
        projections = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        return Layer(
            project=dense(*self.weight_and_bias(*projections)),
            merge=dense(*self.weight_and_bias(f"{name}.attention.output.dense")),
            after_attention=self.norm(f"{name}.attention.output"),
            widen=dense(*self.weight_and_bias(f"{name}.intermediate.dense")),
            narrow=dense(*self.weight_and_bias(f"{name}.output.dense")),
            after_feeding=self.norm(f"{name}.output"),
        )


class Encoder:
    """A BERT or RoBERTa encoder, which turns tokens into vectors."""

    def __init__(self, weights: Weights, dense: Callable[[Array, Array], Dense]) -> None:
        config = weights.config
        self._heads: int = config["num_attention_heads"]
        # RoBERTa's positions start after padding's.
        first = config["pad_token_id"] + 1 if weights.family == "roberta" else 0
        self._words = weights["embeddings.word_embeddings.weight"]
        self._positions = (
            weights["embeddings.position_embeddings.weight"][first:]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self._after_embedding = weights.norm("embeddings")
        self._layers = [weights.layer(number, dense) for number in range(config["num_hidden_layers"])]
        self.width: int = config["hidden_size"]

    def __call__(self, sequences: list[list[int]]) -> list[Array]:
        """A vector for each token. Sequences lie end to end, so that they share the large products with no padding."""
        ends = np.cumsum([len(tokens) for tokens in sequences])[:-1]
        x = np.concatenate([self._words[tokens] + self._positions[: len(tokens)] for tokens in sequences])
        x = self._after_embedding(x)
        for layer in self._layers:
            x += layer.merge(np.concatenate([self._attend(one) for one in np.split(layer.project(x), ends)]))
            x = layer.after_attention(x)
            x += layer.narrow(_gelu(layer.widen(x)))
            x = layer.after_feeding(x)
        return np.split(x, ends)

    def _attend(self, projected: Array) -> Array:
        length = len(projected)
        query, key, value = projected.reshape(length, 3, self._heads, -1).transpose(1, 2, 0, 3)
        weights = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        weights -= weights.max(axis=-1, keepdims=True)
        np.exp(weights, out=weights)
        mixed: Array = weights @ value / weights.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(length, -1)


def _gelu(x: Array) -> Array:
    """The tanh form, since numpy has no erf: x/2 * (1 + tanh(√(2/π) * (x + 0.044715x³))), worked in place."""
    y = x * x
    y *= 0.044715 * 0.7978845608
    y += 0.7978845608
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= x
    y *= 0.5
    return y


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # tokens, as in training; the rest of a text is ignored
BATCH = 32
REMEMBERED = 20_000  # texts, at 1.5 kB each


class Embedder:
    """Turns short texts into vectors that are close if their meanings are."""

    def __init__(self, settings: Settings, on_progress: Progress | None = None) -> None:
        # Someone who keeps the reader in a folder does not want downloads.
        name = str(Path(settings.reader, "embedder").expanduser().absolute()) if is_folder(settings.reader) else MINILM
        self._model = LazyModel(name, ("tokenizer.json",), _MiniLM, on_progress)

    async def embed(self, texts: Sequence[str]) -> Array:
        """A row for each text. Raises ModelError if the model cannot be had."""
        return await self._model.use(lambda model: model.embed(texts))


class _MiniLM:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        # Rounding would make a text's vector depend on the other texts in its batch.
        self._encoder = Encoder(Weights(folder), exact_dense)
        self._known: dict[str, Array] = {}

    def embed(self, texts: Sequence[str]) -> Array:
        if len(self._known) > REMEMBERED:
            self._known.clear()
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        for at in range(0, len(new), BATCH):
            batch = new[at : at + BATCH]
            tokens = [self._tokenizer.encode(text.encode(errors="replace").decode()).ids for text in batch]
            for text, vectors in zip(batch, self._encoder(tokens), strict=True):
                mean = vectors.mean(axis=0)
                self._known[text] = mean / np.linalg.norm(mean)
        return np.array([self._known[text] for text in texts], np.float32).reshape(-1, self._encoder.width)


# In tokens. The first two are what the model was trained with.
WINDOW = 384
MAX_QUESTION_TOKENS = 64
OVERLAP = 96
MAX_ANSWER_TOKENS = 30


class ReaderAnswer(NamedTuple):
    """The place in a passage at which the reader found an answer."""

    start: int  # passage[start:end] is the answer
    end: int
    margin: float  # by how much it beat "no answer", in logits; always above zero


class Reader:
    """Finds the answer to a question in a passage.

    Cheap to make. The model is downloaded and loaded on the first question.
    """

    def __init__(self, settings: Settings, on_progress: Progress | None = None) -> None:
        """`on_progress(done, total)` is called with bytes, from another thread, and only during a download."""
        self._model = LazyModel(settings.reader, ("vocab.json", "merges.txt"), _Roberta, on_progress)

    async def ready(self) -> None:
        await self._model.use(lambda model: None)

    async def answer(self, question: str, passage: str) -> ReaderAnswer | None:
        """The words of the passage that answer the question, or None.

        Raises ModelError if the model cannot be had. Time grows with the passage, so narrow it first.
        """
        if not passage.strip():
            return None
        return await self._model.use(lambda model: model.answer(question, passage))

    async def weigh(self, question: str, parts: Sequence[str]) -> list[float]:
        """The best margin within each part, read as one passage. A part past the first window gets minus infinity."""
        return await self._model.use(lambda model: model.weigh(question, parts))


class _Roberta:
    def __init__(self, folder: Path) -> None:
        from tokenizers import ByteLevelBPETokenizer

        # It is told of no special tokens, so a "</s>" on a page stays text.
        self._tokenizer = ByteLevelBPETokenizer(
            str(folder / "vocab.json"), str(folder / "merges.txt"), trim_offsets=True
        )
        self._open, self._close = (self._tokenizer.token_to_id(mark) for mark in ("<s>", "</s>"))
        weights = Weights(folder)
        self._encoder = Encoder(weights, quick_dense)
        self._ends = exact_dense(*weights.weight_and_bias("qa_outputs"))
        self._read = lru_cache(1024)(self._score)

    def answer(self, question: str, passage: str) -> ReaderAnswer | None:
        answers = []
        for offsets, scores in self._windows(question, passage):
            first, last, margin = _best_span(scores)
            start, end = offsets[first][0], offsets[last][1]
            words = passage[start:end]
            if margin > 0 and words.strip():
                answers.append(ReaderAnswer(end - len(words.lstrip()), start + len(words.rstrip()), margin))
        return max(answers, key=lambda answer: answer.margin, default=None)

    def weigh(self, question: str, parts: Sequence[str]) -> list[float]:
        offsets, scores = next(self._windows(question, "".join(parts)))
        owners = np.searchsorted(np.cumsum([len(part) for part in parts]), [start for start, _ in offsets], "right")
        return [float(scores[owners == part].max(axis=0, initial=-np.inf).sum()) for part in range(len(parts))]

    def _windows(self, question: str, passage: str) -> Iterator[tuple[list[tuple[int, int]], Array]]:
        """Each window's tokens: where they stand in the passage, and their scores."""
        asked, text = (self._tokenizer.encode(part.encode(errors="replace").decode()) for part in (question, passage))
        head = (self._open, *asked.ids[:MAX_QUESTION_TOKENS], self._close, self._close)
        tokens, offsets = text.ids, text.offsets
        length = WINDOW - len(head) - 1
        for at in range(0, max(1, len(tokens) - OVERLAP), length - OVERLAP):
            scores = self._read((*head, *tokens[at : at + length], self._close))
            yield offsets[at : at + length], scores[len(head) : -1]

    def _score(self, tokens: tuple[int, ...]) -> Array:
        """How well each token would start the answer and end it, against the first, which means "no answer"."""
        scores = self._ends(self._encoder([list(tokens)])[0])
        return scores - scores[:1]


def _best_span(scores: Array) -> tuple[int, int, float]:
    spans = scores[:, :1] + scores[:, 1]
    allowed = np.triu(np.tri(len(scores), k=MAX_ANSWER_TOKENS - 1, dtype=bool))
    first, last = divmod(int(np.where(allowed, spans, -np.inf).argmax()), len(scores))
    return first, last, float(spans[first, last])
