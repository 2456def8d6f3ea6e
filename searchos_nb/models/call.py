"""One paid call: reserved, paced, sent again while the server is busy, and always charged."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from searchos_nb.errors import ModelError
from searchos_nb.models.budget import Cost, Ledger
from searchos_nb.models.endpoint import BYTES_PER_TOKEN, Endpoint, Message, size
from searchos_nb.models.faults import explain, may_be_billed
from searchos_nb.models.library import litellm
from searchos_nb.models.replies import without_thoughts
from searchos_nb.settings import Role

RETRIES = {"throttled": 7, "unreachable": 2, "adapted": 6}
FIRST_BACKOFF = 0.5  # seconds; seven doublings outlast a per-minute limit
LONGEST_WAIT = 120  # seconds; a server that asks for more is reported instead
CACHE_WRITE_RATE = 1.25  # what providers charge for input that they also cache


@dataclass
class Reply:
    text: str
    cut_off: bool
    had_schema: bool  # response_format was sent
    cost: Cost
    keep_as: str | None = None  # set by the caller, to have it stored


@dataclass
class Call:
    role: Role
    endpoint: Endpoint
    ledger: Ledger
    messages: list[Message]
    reply: type[BaseModel]
    max_tokens: int
    plain: bool = False  # the schema goes in the prompt, whatever the server takes

    def __post_init__(self) -> None:
        self._sent: dict[str, Any] = {}
        self._size = self._limit = 0
        self._tries: Counter[str] = Counter()

    @asynccontextmanager
    async def made(self) -> AsyncIterator[Reply]:
        """The reply is charged when the block ends, however it ends."""
        self._tries.clear()
        while True:
            async with self.ledger.reserve(self._prepare()):
                outcome = await self._send()
                if isinstance(outcome, Reply):
                    try:
                        yield outcome
                    finally:
                        self._charge(outcome.cost, (outcome.keep_as, outcome.text) if outcome.keep_as else None)
                    return
            await self._recover(outcome)

    def widen(self) -> bool:
        """Allow a longer reply, if the model can give one."""
        self.max_tokens = max(self.max_tokens, self._limit // 2) * 4
        return self.endpoint.output_limit(self.max_tokens, self._size) > self._limit

    def _prepare(self) -> Cost:
        """Build the request, and say what it may cost at worst."""
        endpoint = self.endpoint
        prompt = endpoint.prompt(self.messages, self.reply, plain=self.plain or not endpoint.takes_schema)
        self._size = sum(size(message["content"]) for message in self.messages)
        if endpoint.window and self._size > endpoint.window * BYTES_PER_TOKEN:  # some servers would cut it silently
            raise ModelError(
                f"The prompt is too long for the {endpoint.window:,} tokens that {endpoint.route.model} holds. "
                "Set the profile's window, or choose a model with a larger one.",
                "too_large",
            )
        self._limit = endpoint.output_limit(self.max_tokens, self._size)
        self._sent = prompt | endpoint.options(self._limit)
        most = size(json.dumps(prompt, ensure_ascii=False))  # no token is shorter than a byte
        return Cost(most, self._limit, endpoint.price(round(most * CACHE_WRITE_RATE), self._limit))

    async def _send(self) -> Reply | Exception:
        async with self.endpoint.throttle.turn(self._size // BYTES_PER_TOKEN):
            try:
                return self._read(await litellm().acompletion(**self._sent))
            except asyncio.CancelledError:
                self._charge(self._estimate(self._limit))
                raise
            except Exception as error:  # noqa: BLE001  # litellm lets errors of any kind through
                if may_be_billed(error):
                    self._charge(self._estimate(self._limit))
                return error  # not raised from here, since it may quote the key and would stay in the chain

    def _read(self, response: Any) -> Reply:
        choice, usage = response.choices[0], getattr(response, "usage", None)
        text = choice.message.content or ""
        thoughts = getattr(choice.message, "reasoning_content", None) or ""
        cut_off = choice.finish_reason == "length"
        if thoughts or without_thoughts(text) != text.strip() or (cut_off and not text):
            self.endpoint.thinks = True
        if usage and usage.prompt_tokens:
            usd = self.endpoint.price(usage.prompt_tokens, usage.completion_tokens)
            if usd and self.endpoint.route.profile.usd_per_million_in is None:
                usd = response._hidden_params.get("response_cost") or usd  # this one knows of cached input
            cost = Cost(usage.prompt_tokens, usage.completion_tokens, usd)
        else:
            cost = self._estimate(min(self._limit, size(thoughts + text) // BYTES_PER_TOKEN))
        self.endpoint.throttle.count(cost.tokens_out)
        return Reply(text, cut_off, "response_format" in self._sent, cost)

    async def _recover(self, cause: Exception) -> None:
        """Return when the call is worth sending again, or raise."""
        error = explain(cause, self.endpoint.route, self.endpoint.settings)
        adapted = self.endpoint.adapt(error, str(cause), self._sent, self._size)
        if not adapted and error.fault == "bad_request" and "response_format" in self._sent:
            self.plain = adapted = True  # the likeliest cause of a refusal that gives none
            self.endpoint.misshapen += 1
        kind = "adapted" if adapted else error.fault
        wait = FIRST_BACKOFF * 2 ** self._tries[kind] if error.retry_after is None else error.retry_after
        self._tries[kind] += 1
        if self._tries[kind] > RETRIES.get(kind, 0) or wait > LONGEST_WAIT:
            raise error
        if kind == "throttled":
            self.endpoint.throttle.pause(wait)  # every other call would be refused too
        elif kind == "unreachable":
            await asyncio.sleep(wait)

    def _estimate(self, tokens_out: int) -> Cost:
        tokens_in = self._size // BYTES_PER_TOKEN + 1
        return Cost(tokens_in, tokens_out, self.endpoint.price(tokens_in, tokens_out))

    def _charge(self, cost: Cost, reply: tuple[str, str] | None = None) -> None:
        self.ledger.charge(self.role, self.endpoint.route.model, cost, reply)
