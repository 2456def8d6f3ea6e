"""Makes one paid call: reserves its cost, waits for the rate limit, retries if the server is busy, and charges it."""

import asyncio
import json
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from searchos_nb.errors import CouldNotLook, Fault, ModelError
from searchos_nb.llm._litellm import litellm
from searchos_nb.llm.budget import BudgetLedger, CallCost
from searchos_nb.llm.endpoint import BYTES_PER_TOKEN, Message, ModelEndpoint, utf8_size
from searchos_nb.llm.faults import may_be_billed, to_model_error
from searchos_nb.llm.providers import reasoning_effort
from searchos_nb.llm.replies import without_thoughts
from searchos_nb.settings import Role
from searchos_nb.web.ratelimit import Backoff, with_retries

TRIES: dict[Fault, int] = {"throttled": 8, "unreachable": 3}
MAX_ADAPTATIONS = 6  # of one call, to what the server refuses
FIRST_BACKOFF = 0.5  # seconds; seven doublings outlast a per-minute limit
LONGEST_WAIT = 120  # seconds; a server that asks for more is reported instead
CACHE_WRITE_RATE = 1.25  # what providers charge for input that they also cache


@dataclass
class Completion:
    """What a model sent back, before it is parsed."""

    text: str
    cut_off: bool
    declined: bool  # the provider's filter or the model itself refused
    had_schema: bool  # response_format was sent
    cost: CallCost
    keep_as: str | None = None  # set by the caller, to have it stored


@dataclass
class ModelCall:
    """A request to a model, which can be changed and made again."""

    role: Role
    endpoint: ModelEndpoint
    ledger: BudgetLedger
    messages: list[Message]
    reply: type[BaseModel]
    max_tokens: int
    plain: bool = False  # the schema goes in the prompt, whatever the server takes

    def __post_init__(self) -> None:
        self._effort = reasoning_effort(self.role, self.endpoint.route, self.endpoint.settings)
        self._sent: dict[str, Any] = {}
        self._size = self._limit = 0
        self._id = ""  # of the latest try, in the ledger

    @asynccontextmanager
    async def made(self) -> AsyncIterator[Completion]:
        """Make the call and give its reply. The reply is charged when the block ends, however it ends."""
        async with AsyncExitStack() as until_charged:
            attempt = partial(self._attempt, until_charged)
            reply = await with_retries(attempt, _backoff_for, self.endpoint.limiter, max_wait=math.inf)
            try:
                yield reply
            finally:
                self._charge(reply.cost, (reply.keep_as, reply.text) if reply.keep_as else None)

    def allow_longer_reply(self) -> bool:
        """Raise the limit on the reply's length. False if the model cannot give a longer one."""
        self.max_tokens = max(self.max_tokens, self._limit // 2) * 4
        return self.endpoint.output_limit(self.max_tokens, self._size, self._effort) > self._limit

    async def _attempt(self, until_charged: AsyncExitStack) -> Completion:
        """Send the call, adapting it while the server refuses its form.

        The reservation for a reply passes to `until_charged`. That for a failure is released.
        """
        for _ in range(1 + MAX_ADAPTATIONS):
            async with AsyncExitStack() as reservation:
                await reservation.enter_async_context(self.ledger.reserve(self._prepare()))
                outcome = await self._send()
                if isinstance(outcome, Completion):
                    until_charged.push_async_exit(reservation.pop_all())
                    return outcome
            error = to_model_error(outcome, self.endpoint.route, self.endpoint.settings)
            if not self._adapt(error, str(outcome)):
                break
        raise error

    def _prepare(self) -> CallCost:
        """Build the request, and say what it may cost at worst."""
        endpoint = self.endpoint
        prompt = endpoint.prompt(self.messages, self.reply, plain=self.plain or not endpoint.takes_schema(self.reply))
        self._size = sum(utf8_size(message["content"]) for message in self.messages)
        if endpoint.window and self._size > endpoint.window * BYTES_PER_TOKEN:  # some servers would cut it silently
            raise ModelError(
                f"The prompt is too long for the {endpoint.window:,} tokens that {endpoint.route.model} holds. "
                "Set the profile's window, or choose a model with a larger one.",
                "too_large",
            )
        self._limit = endpoint.output_limit(self.max_tokens, self._size, self._effort)
        self._sent = prompt | endpoint.options(self._limit, self._effort)
        most = utf8_size(json.dumps(prompt, ensure_ascii=False))  # no token is shorter than a byte
        return CallCost(most, self._limit, endpoint.price(round(most * CACHE_WRITE_RATE), self._limit))

    async def _send(self) -> Completion | Exception:
        """Send the request once. An error is returned, not raised."""
        async with self.endpoint.limiter.turn(max_wait=math.inf):
            self.endpoint.limiter.hold(self.endpoint.seconds_for(self._size // BYTES_PER_TOKEN))
            self._id = self.ledger.send(self.role, self.endpoint.route.model, self._estimate(self._limit))
            try:
                return self._read(await litellm().acompletion(**self._sent))
            except asyncio.CancelledError:
                self._charge(self._estimate(self._limit))
                raise
            except Exception as error:  # noqa: BLE001  # litellm lets errors of any kind through
                if may_be_billed(error):
                    self._charge(self._estimate(self._limit))
                else:
                    self.ledger.waive(self._id)
                return error  # not raised from here, since it may quote the key and would stay in the chain

    def _read(self, response: Any) -> Completion:
        """Take the text and the cost out of litellm's response."""
        choice, usage = response.choices[0], getattr(response, "usage", None)
        text = choice.message.content or ""
        thoughts = getattr(choice.message, "reasoning_content", None) or ""
        cut_off = choice.finish_reason == "length"
        declined = choice.finish_reason == "content_filter" or bool(getattr(choice.message, "refusal", None))
        if thoughts or without_thoughts(text) != text.strip() or (cut_off and not text):
            self.endpoint.thinks = True
        if usage and usage.prompt_tokens:
            usd = self.endpoint.price(usage.prompt_tokens, usage.completion_tokens)
            if usd and self.endpoint.route.profile.usd_per_million_in is None:
                usd = response._hidden_params.get("response_cost") or usd  # this one knows of cached input
            cost = CallCost(usage.prompt_tokens, usage.completion_tokens, usd)
        else:
            cost = self._estimate(min(self._limit, utf8_size(thoughts + text) // BYTES_PER_TOKEN))
        self.endpoint.limiter.extend_hold(self.endpoint.seconds_for(cost.tokens_out))
        # Some servers put all of a reply among the thoughts. An object that more thoughts follow was only a draft.
        if not (text.strip() or cut_off or declined) and thoughts.rstrip("`\n ").endswith("}"):
            text = thoughts
        return Completion(text, cut_off, declined, "response_format" in self._sent, cost)

    def _adapt(self, error: ModelError, said: str) -> bool:
        """Change the call after the server has refused it. True if it would now be sent differently."""
        if self.endpoint.adapt(error, said, self._sent, self._size):
            return True
        if error.fault == "bad_request" and "response_format" in self._sent:
            self.plain = True  # the likeliest cause of a refusal that gives none
            self.endpoint.schema_misses += 1
            return True
        return False

    def _estimate(self, tokens_out: int) -> CallCost:
        tokens_in = self._size // BYTES_PER_TOKEN + 1
        return CallCost(tokens_in, tokens_out, self.endpoint.price(tokens_in, tokens_out))

    def _charge(self, cost: CallCost, reply: tuple[str, str] | None = None) -> None:
        self.ledger.charge(self._id, self.role, self.endpoint.route.model, cost, reply)


def _backoff_for(error: CouldNotLook) -> Backoff | None:
    if error.fault not in TRIES or (error.retry_after or 0) > LONGEST_WAIT:
        return None
    return Backoff(TRIES[error.fault], FIRST_BACKOFF)
