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
from searchos_nb.llm.endpoint import BYTES_PER_TOKEN, ModelEndpoint
from searchos_nb.llm.faults import may_be_billed, to_model_error
from searchos_nb.llm.ledger import BudgetLedger, CallCost
from searchos_nb.llm.prompts import Message, utf8_size
from searchos_nb.llm.providers import reasoning_effort
from searchos_nb.llm.replies import without_thoughts
from searchos_nb.settings import Role
from searchos_nb.web.ratelimit import Backoff, with_retries

TRIES_BY_FAULT: dict[Fault, int] = {"throttled": 8, "unreachable": 3}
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
    store_as: str | None = None  # a name, which the caller sets to have the text stored


@dataclass
class ModelCall:
    """A request to a model, which can be changed and made again."""

    role: Role
    endpoint: ModelEndpoint
    ledger: BudgetLedger
    messages: list[Message]
    reply_type: type[BaseModel]
    max_tokens: int
    schema_in_prompt: bool = False  # even if the server takes `response_format`

    def __post_init__(self) -> None:
        self._effort = reasoning_effort(self.role, self.endpoint.route, self.endpoint.settings)
        self._request: dict[str, Any] = {}
        self._prompt_size = self._output_limit = 0
        self._call_id = ""  # of the latest try, in the ledger

    @asynccontextmanager
    async def complete(self) -> AsyncIterator[Completion]:
        """Make the call and give its reply. The reply is charged when the block ends, however it ends."""
        async with AsyncExitStack() as until_charged:
            attempt = partial(self._attempt, until_charged)
            reply = await with_retries(attempt, _backoff_for, self.endpoint.limiter, max_wait=math.inf)
            try:
                yield reply
            finally:
                self._charge(reply.cost, (reply.store_as, reply.text) if reply.store_as else None)

    def allow_longer_reply(self) -> bool:
        """Raise the limit on the reply's length. False if the model cannot give a longer one."""
        self.max_tokens = max(self.max_tokens, self._output_limit // 2) * 4
        return self.endpoint.output_limit(self.max_tokens, self._prompt_size, self._effort) > self._output_limit

    async def _attempt(self, until_charged: AsyncExitStack) -> Completion:
        """Send the call, adapting it while the server refuses its form.

        The reservation for a reply passes to `until_charged`. That for a failure is released.
        """
        for _ in range(1 + MAX_ADAPTATIONS):
            async with AsyncExitStack() as reservation:
                await reservation.enter_async_context(self.ledger.reserve(self._build_request()))
                outcome = await self._send()
                if isinstance(outcome, Completion):
                    until_charged.push_async_exit(reservation.pop_all())
                    return outcome
            error = to_model_error(outcome, self.endpoint.route, self.endpoint.settings)
            if not self._adapt(error, str(outcome)):
                break
        raise error

    def _build_request(self) -> CallCost:
        """Build the request, and say what it may cost at worst."""
        endpoint = self.endpoint
        schema_in_prompt = self.schema_in_prompt or not endpoint.accepts_schema(self.reply_type)
        prompt = endpoint.prompt(self.messages, self.reply_type, schema_in_prompt=schema_in_prompt)
        self._prompt_size = sum(utf8_size(message["content"]) for message in self.messages)
        # Some servers would cut such a prompt silently.
        if endpoint.window and self._prompt_size > endpoint.window * BYTES_PER_TOKEN:
            raise ModelError(
                f"The prompt is too long for the {endpoint.window:,} tokens that {endpoint.route.model} holds. "
                "Set the profile's window, or choose a model with a larger one.",
                "too_large",
            )
        self._output_limit = endpoint.output_limit(self.max_tokens, self._prompt_size, self._effort)
        self._request = prompt | endpoint.options(self._output_limit, self._effort)
        most = utf8_size(json.dumps(prompt, ensure_ascii=False))  # no token is shorter than a byte
        return CallCost(most, self._output_limit, endpoint.price(round(most * CACHE_WRITE_RATE), self._output_limit))

    async def _send(self) -> Completion | Exception:
        """Send the request once. An error is returned, not raised."""
        async with self.endpoint.limiter.turn(max_wait=math.inf):
            self.endpoint.limiter.hold(self.endpoint.seconds_for(self._prompt_size // BYTES_PER_TOKEN))
            self._call_id = self.ledger.record_sent(
                self.role, self.endpoint.route.model, self._estimate_cost(self._output_limit)
            )
            try:
                return self._to_completion(await litellm().acompletion(**self._request))
            except asyncio.CancelledError:
                self._charge(self._estimate_cost(self._output_limit))
                raise
            except Exception as error:  # noqa: BLE001  # litellm lets errors of any kind through
                if may_be_billed(error):
                    self._charge(self._estimate_cost(self._output_limit))
                else:
                    self.ledger.waive(self._call_id)
                return error  # not raised from here, since it may quote the key and would stay in the chain

    def _to_completion(self, response: Any) -> Completion:
        """Take the text and the cost out of litellm's response."""
        choice = response.choices[0]
        usage = getattr(response, "usage", None)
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
            cost = self._estimate_cost(min(self._output_limit, utf8_size(thoughts + text) // BYTES_PER_TOKEN))
        self.endpoint.limiter.extend_hold(self.endpoint.seconds_for(cost.tokens_out))
        # Some servers put all of a reply among the thoughts. An object that more thoughts follow was only a draft.
        if not (text.strip() or cut_off or declined) and thoughts.rstrip("`\n ").endswith("}"):
            text = thoughts
        return Completion(text, cut_off, declined, "response_format" in self._request, cost)

    def _adapt(self, error: ModelError, provider_message: str) -> bool:
        """Change the call after the server has refused it. True if it would now be sent differently."""
        if self.endpoint.adapt(error, provider_message, self._request, self._prompt_size):
            return True
        if error.fault == "bad_request" and "response_format" in self._request:
            self.schema_in_prompt = True  # the likeliest cause of a refusal that gives none
            self.endpoint.schema_misses += 1
            return True
        return False

    def _estimate_cost(self, tokens_out: int) -> CallCost:
        tokens_in = self._prompt_size // BYTES_PER_TOKEN + 1
        return CallCost(tokens_in, tokens_out, self.endpoint.price(tokens_in, tokens_out))

    def _charge(self, cost: CallCost, reply: tuple[str, str] | None = None) -> None:
        self.ledger.charge(self._call_id, self.role, self.endpoint.route.model, cost, reply)


def _backoff_for(error: CouldNotLook) -> Backoff | None:
    if error.fault not in TRIES_BY_FAULT or (error.retry_after or 0) > LONGEST_WAIT:
        return None
    return Backoff(TRIES_BY_FAULT[error.fault], FIRST_BACKOFF)
