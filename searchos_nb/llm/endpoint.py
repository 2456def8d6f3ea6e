"""One model at one address: what it holds and costs, and what its server has turned out to accept."""

import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import httpx
from pydantic import BaseModel

from searchos_nb.errors import ModelError
from searchos_nb.llm._litellm import litellm
from searchos_nb.llm.prompts import Message
from searchos_nb.llm.providers import ModelRoute
from searchos_nb.llm.replies import json_schema_of
from searchos_nb.settings import Settings
from searchos_nb.web.ratelimit import Pace, RateLimiter, rate_limiter

BYTES_PER_TOKEN = 3  # English takes about four, tables of figures fewer, and a Chinese character is three
ASSUMED_WINDOW = 32_768
USEFUL_WINDOW = 65_536  # a prompt that filled a million-token window would cost a whole budget
OLLAMA_WINDOW = 16_384
THINKING_TOKENS = 8_000
REPLY_TOKENS = 4_000  # what `max_prompt_size` leaves free
SCHEMA_TOKENS = 600
MIN_OUTPUT_TOKENS = 256
MIN_PROMPT_BYTES = 2_000  # a refusal of a prompt as small as this has another cause than its size
MAX_CONCURRENT_CALLS = 32
MAX_SCHEMA_MISSES = 2  # in a row, after which the schema goes in the prompt
TIMEOUT = 1800.0  # a local model on a laptop is this slow
CONNECT_TIMEOUT = 15.0

_STATED_WINDOW = re.compile(r"(?:context (?:length|size|window)(?: is| of)?(?: only)?|tokens >) \(?(\d{3,})")
_STATED_RATE = re.compile(r"(output )?tokens per min\w* \(\w+\): limit (\d+)")  # Groq's and OpenAI's words
_STATED_OUTPUT = re.compile(r"(?:at most|less than or equal to|<=|\[1,|>) ?`?(\d{3,})")
# Anthropic, Gemini and OpenAI, of a schema that is past their limits. The first two do not publish them all.
_SAYS_SCHEMA_TOO_COMPLEX = re.compile(r"too (large|complex|many)|invalid schema")


class ModelEndpoint:
    """Builds the requests for one model, and learns from its server's refusals what to leave out."""

    def __init__(self, route: ModelRoute, settings: Settings) -> None:
        self.route = route
        self.settings = settings
        known: dict[str, Any] = {}
        if route.is_ollama:
            # Unless it is listed, litellm asks the default address about the model, and blocks the loop to do so.
            litellm().model_cost.setdefault(route.model, {"litellm_provider": route.provider, "mode": "chat"})
        else:
            with suppress(Exception):  # a bare Exception is how litellm says that it has no entry
                known = litellm().get_model_info(route.model)
        self.window: int | None = route.profile.window or known.get("max_input_tokens")
        if route.is_ollama and not self.window:
            self.window = OLLAMA_WINDOW
        self.max_output: int | None = route.profile.max_output or known.get("max_output_tokens")
        self.thinks = bool(known.get("supports_reasoning"))
        self.schema_misses = 0  # replies in a row that ignored response_format
        self.timeout = route.profile.timeout or TIMEOUT
        self._tokens_per_minute = route.profile.tpm
        self._is_known_to_litellm = bool(known)
        self._refused: set[str] = {"response_format"} if route.preset and route.preset.ignores_schemas else set()
        self._refused_schemas: set[str] = set()  # by name, where the server takes others
        self._size_after_overflow: int | None = None

    @cached_property
    def limiter(self) -> RateLimiter:
        """The model's rate limiter, shared by every session on the loop.

        Calls are spaced evenly, since providers count over a sliding minute. Workers divide that rate, but not the
        number under way, which is this process's own limit. `CallSlots` keeps them from swamping a slow server.
        """
        route = self.route
        seconds = 60 / (route.profile.rpm * self.settings.share) if route.profile.rpm else 0
        return rate_limiter(f"{route.model} at {route.api_base}", Pace(seconds=seconds, at_once=MAX_CONCURRENT_CALLS))

    def seconds_for(self, tokens: int) -> float:
        """How many seconds of the tokens-per-minute limit so many tokens use up."""
        return 60 * tokens / (self._tokens_per_minute * self.settings.share) if self._tokens_per_minute else 0

    def accepts_schema(self, reply: type[BaseModel]) -> bool:
        """Whether to send the reply's schema as `response_format`, and not in the prompt."""
        if json_schema_of(reply, strict=False).name in self._refused_schemas:
            return False
        return "response_format" not in self._refused and self.schema_misses < MAX_SCHEMA_MISSES

    @property
    def max_prompt_size(self) -> int:
        """The largest prompt to send, in bytes, leaving space in the window for the schema and the reply."""
        window = min(self.window or ASSUMED_WINDOW, self.route.profile.window or USEFUL_WINDOW)
        reply = min(REPLY_TOKENS + THINKING_TOKENS if self.thinks else REPLY_TOKENS, window // 4)
        room = (window - reply - min(SCHEMA_TOKENS, window // 4)) * BYTES_PER_TOKEN
        return min(room, self._size_after_overflow or room)

    def output_limit(self, wanted: int, prompt_size: int, effort: str | None = None) -> int:
        """The `max_tokens` to send: those `wanted`, plus some for thinking, within what the model allows."""
        may_think = self.thinks or effort not in (None, "none") or (self.route.is_ollama and effort is None)
        limit = wanted + THINKING_TOKENS if may_think else wanted
        if self.window:  # half of what seems left, since the prompt's tokens are only estimated
            limit = min(limit, max(MIN_OUTPUT_TOKENS, (self.window - prompt_size // BYTES_PER_TOKEN) // 2))
        return min(limit, self.max_output or limit)

    def price(self, tokens_in: int, tokens_out: int) -> float | None:
        """The dollars that so many tokens cost, or None if that is unknown.

        litellm gives zero for a model that it only guesses at, so zero is not believed.
        """
        per_in = self.route.profile.usd_per_million_in
        per_out = self.route.profile.usd_per_million_out
        if per_in is not None and per_out is not None:
            return (tokens_in * per_in + tokens_out * per_out) / 1e6
        if self._is_known_to_litellm:
            with suppress(Exception):
                return sum(litellm().cost_per_token(self.route.model, tokens_in, tokens_out)) or None
        return None

    def prompt(self, messages: list[Message], reply: type[BaseModel], *, schema_in_prompt: bool) -> dict[str, Any]:
        """The request's messages and schema, which are the parts that are billed as input."""
        # Hosted models need strict mode to hold to a schema. Local servers do not, and their small models
        # invent something for each field that they may not leave out.
        json_schema = json_schema_of(reply, strict=self._is_known_to_litellm and not schema_in_prompt)
        parts: list[dict[str, Any]] = [
            {"role": message["role"], "content": message["content"].encode(errors="replace").decode()}
            for message in messages
        ]
        if schema_in_prompt:
            schema = json.dumps(json_schema.schema, ensure_ascii=False, separators=(",", ":"))
            parts[0]["content"] += (
                f"\n\nReply with only a JSON object ({json_schema.name}) that fits this schema:\n{schema}"
            )
        if "system" in self._refused and parts[0]["role"] == "system" and len(parts) > 1:
            parts[:2] = [{"role": "user", "content": f"{parts[0]['content']}\n\n{parts[1]['content']}"}]
        if "claude" in self.route.model and "cache_control" not in self._refused:  # others cache prefixes unasked
            # A mark caches all up to it. One goes on the instructions, and one before the newest message.
            earlier = parts[:-1]
            for part in earlier[:1] + earlier[1:][-1:]:
                part["content"] = [{"type": "text", "text": part["content"], "cache_control": {"type": "ephemeral"}}]
        if schema_in_prompt:
            return {"messages": parts}
        return {"messages": parts, "response_format": {"type": "json_schema", "json_schema": json_schema._asdict()}}

    def options(self, limit: int, effort: str | None) -> dict[str, Any]:
        """The request's other parameters, without those that the server has refused."""
        route = self.route
        options: dict[str, Any] = {
            "model": route.model,
            "api_base": route.api_base,
            "api_key": route.api_key,
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": limit,
            "timeout": httpx.Timeout(self.timeout, connect=min(self.timeout, CONNECT_TIMEOUT)),
            "max_retries": 0,  # a retry must pass the budget and the rate limit
            "drop_params": True,
        }
        temperature = route.profile.temperature
        if temperature is None and not self.thinks:  # reasoning models refuse zero, or repeat themselves at it
            temperature = 0
        if temperature is not None and "temperature" not in self._refused:
            options["temperature"] = temperature
        if effort and "reasoning_effort" not in self._refused:
            options["reasoning_effort"] = effort
        if route.provider == "azure":
            options["api_version"] = self.settings.variable("AZURE_API_VERSION")
        if route.is_ollama:
            options["num_ctx"] = self.window  # its own default is small, and it cuts a longer prompt silently
        return options

    def adapt(self, error: ModelError, provider_message: str, request: dict[str, Any], prompt_size: int) -> bool:
        """Learn from a server's refusal what it will not take. True if the call would now be sent differently."""
        message = provider_message.lower()
        limit = request.get("max_tokens") or request["max_completion_tokens"]
        if rate := _STATED_RATE.search(message):
            is_on_output = bool(rate[1])
            tokens = int(rate[2])
            if is_on_output:
                self.max_output = min(tokens, self.max_output or limit)
                if self.max_output < limit:
                    return True
            else:  # the longest reply that is allowed counts against it, however short the real one is
                self._tokens_per_minute = min(tokens, self._tokens_per_minute or tokens)
                self._narrow_window(self._tokens_per_minute)
        if error.fault == "too_large":
            if stated := _STATED_WINDOW.search(message):
                self.window = int(stated[1])
            if (
                (stated or rate)
                and prompt_size <= self.max_prompt_size
                and self.output_limit(limit, prompt_size) < limit
            ):
                return True  # the prompt fits, but not with so long a reply
            self._size_after_overflow = min(self.max_prompt_size, max(MIN_PROMPT_BYTES, prompt_size * 2 // 3))
            return False
        # Some servers refuse a parameter with a 500.
        return error.fault in ("bad_request", "unreachable") and self._drop_refused_parameter(message, request, limit)

    def _drop_refused_parameter(self, message: str, request: dict[str, Any], limit: int) -> bool:
        """Leave out or lower, from now on, the parameter that a refusal names. False if it names none."""
        if "max_tokens" in request and "max_completion_tokens" in message and "unsupported" in message:
            self._refused.add("max_tokens")
        elif "reasoning_effort" in request and re.search(r"reasoning|think", message):
            self._refused.add("reasoning_effort")
        elif re.search(r"max_\w*tokens", message) and limit > MIN_OUTPUT_TOKENS:
            below = [int(number) for number in _STATED_OUTPUT.findall(message) if int(number) < limit]
            self.max_output = max(below, default=limit // 2)
        elif "temperature" in request and "temperature" in message:
            self._refused.add("temperature")
        elif "response_format" in request and re.search(
            r"(response|output).?format|schema|grammar|structured", message
        ):
            if _SAYS_SCHEMA_TOO_COMPLEX.search(message):
                self._refused_schemas.add(request["response_format"]["json_schema"]["name"])
            else:
                self._refused.add("response_format")
        elif "cache_control" in message and isinstance(request["messages"][0]["content"], list):
            self._refused.add("cache_control")
        elif re.search(r"system role|developer instruction", message) and request["messages"][0]["role"] == "system":
            self._refused.add("system")
        else:
            return False
        return True

    def _narrow_window(self, tokens: int) -> None:
        if tokens < (self.window or ASSUMED_WINDOW):
            self.window = tokens
