"""`Models`, through which every call to a language model goes. It gives a checked object or a clear error."""

import asyncio
import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from weakref import WeakValueDictionary

from searchos_nb.errors import ModelError
from searchos_nb.llm._litellm import litellm
from searchos_nb.llm.call import ModelCall
from searchos_nb.llm.endpoint import MAX_CONCURRENT_CALLS, ModelEndpoint
from searchos_nb.llm.faults import DECLINED, model_error
from searchos_nb.llm.ledger import BudgetLedger
from searchos_nb.llm.prompts import Message
from searchos_nb.llm.providers import ModelRoute, route_for
from searchos_nb.llm.replies import SchemaMismatch, T, json_schema_of, parse_reply, without_thoughts
from searchos_nb.settings import Role, Settings, keys
from searchos_nb.state import State, Store
from searchos_nb.web import Keyring

MAX_REPAIRS = 2
ECHOED_CHARACTERS = 2000  # of a bad reply, in the request to correct it


class CallSlots(asyncio.Semaphore):
    """Limits a run's concurrent reading calls: to one for each agent at first, and more if the model proves quick."""

    def __init__(self, agents: int, share: float = 1) -> None:
        """Start with a slot for each agent. With a `share` below 1, other workers use the same server."""
        self._agents = agents
        self._share = share
        self._slots = agents if share == 1 else max(1, min(agents, int(MAX_CONCURRENT_CALLS * share)))
        self._slowest = 0.0
        super().__init__(self._slots)

    @property
    def extra(self) -> int:
        """The slots beyond one for each agent."""
        return max(0, self._slots - self._agents)

    def note_reply(self, seconds: float, timeout: float) -> None:
        """Allow as many calls as would end well before the timeout, even on a server that answers one at a time."""
        wants_few = self._agents < Settings.model_fields["agents"].default
        most = self._agents if wants_few else MAX_CONCURRENT_CALLS
        self._slowest = max(self._slowest, seconds)
        while self._slots < most and (self._slots + 1) * self._slowest < self._share * timeout / 2:
            self._slots += 1
            self.release()


class Models:
    """A session's language models, by role. Each reply is stored, so the same request is paid for only once."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._ledger = BudgetLedger(settings, store)
        self.slots = CallSlots(settings.agents, settings.share)
        self._ready = False
        self._endpoint_by_role: dict[Role, ModelEndpoint] = {}
        self._endpoint_by_route: dict[ModelRoute, ModelEndpoint] = {}
        self._request_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ready(self) -> None:
        """Import litellm on a thread. `ask` does this itself, but `max_prompt_size` would block the loop without it."""
        if not self._ready:
            await asyncio.to_thread(litellm)
            self._ready = True

    def max_prompt_size(self, role: Role) -> int:
        """The most bytes that a call's messages may hold together. It shrinks after a prompt has overflowed."""
        return self._endpoint(role).max_prompt_size

    async def ask(
        self,
        role: Role,
        messages: list[Message],
        reply: type[T],
        *,
        max_tokens: int = 1500,
        check: Callable[[T], None] | None = None,
    ) -> T:
        """Ask a role's model for an object of the type `reply`. Raises ModelError or BudgetSpent.

        A reply that does not fit the type, or for which `check` raises ValueError, goes back to the model to correct.
        """
        await self.ready()
        endpoint = self._endpoint(role)
        messages = self._stored_keys.hide_in(messages)
        request = json.dumps([endpoint.route.model, messages, json_schema_of(reply, strict=False)], sort_keys=True)
        request_id = hashlib.sha256(request.encode()).hexdigest()

        def accept(text: str) -> T:
            answer = parse_reply(text, reply)
            if check:
                check(answer)
            return answer

        # The same request from another task waits here, and then finds the reply stored.
        async with self._request_locks.setdefault(request_id, asyncio.Lock()):
            if stored := self._store.blob("reply", request_id):
                with suppress(ValueError):  # this caller's check may be stricter
                    return accept(stored.decode())
            call = ModelCall(role, endpoint, self._ledger, messages, reply, max_tokens)
            began = time.monotonic()
            answer = await self._ask_until_valid(call, request_id, accept)
        if role == "extract":  # only its prompts are as long as those that would wait
            self.slots.note_reply(time.monotonic() - began, endpoint.timeout)
        return answer

    async def _ask_until_valid(self, call: ModelCall, request_id: str, accept: Callable[[str], T]) -> T:
        """Make the call, and ask for a correction until `accept` takes the reply or the tries run out."""
        endpoint = call.endpoint
        asked = call.messages
        tries = 1 + MAX_REPAIRS
        for _ in range(tries):
            async with call.complete() as reply:
                try:
                    answer = accept(reply.text)
                except ValueError as error:
                    fault = error
                else:
                    reply.store_as = request_id
                    if reply.had_schema:
                        endpoint.schema_misses = 0
                    return answer
            if reply.declined:
                raise model_error(endpoint.route, DECLINED, "its reply was a refusal")
            if reply.cut_off:
                fault = ValueError("It was cut off. Be brief.")
                if call.allow_longer_reply():
                    continue
            elif isinstance(fault, SchemaMismatch):
                if reply.had_schema:
                    endpoint.schema_misses += 1
                call.schema_in_prompt = True
            call.messages = [
                *asked,
                {"role": "assistant", "content": without_thoughts(reply.text)[:ECHOED_CHARACTERS] or "(nothing)"},
                {"role": "user", "content": f"That reply cannot be used. {fault}\nSend the whole JSON object again."},
            ]
        last = " ".join(self._settings.redact(str(fault)).split())[:300].rstrip(".")
        raise ModelError(
            f"{endpoint.route.model} gave no usable reply in {tries} tries ({last}). Choose a stronger model.",
            "bad_reply",
        )

    @cached_property
    def _stored_keys(self) -> "StoredKeyFilter":
        return StoredKeyFilter(self._settings, self._store.state)

    def _endpoint(self, role: Role) -> ModelEndpoint:
        if role not in self._endpoint_by_role:
            route = route_for(role, self._settings)
            self._endpoint_by_role[role] = self._endpoint_by_route.setdefault(
                route, ModelEndpoint(route, self._settings)
            )
        return self._endpoint_by_role[role]


class StoredKeyFilter:
    """Keeps out of prompts the keys that an old session stored in its URLs.

    A session now sees only stand-ins. One of format 1 stored the keys themselves, in the addresses of its pages, its
    steps and its errors, and any of those may find its way into a prompt.
    """

    def __init__(self, settings: Settings, state: State) -> None:
        opened = (step.detail for _, step in state.activity if step.action == "open")
        pages = (source.url for source in state.coverage.sources.values())
        texts = {state.request.question, *state.request.options.get("sources", ()), *opened, *pages}
        urls = {match[0] for text in texts for match in keys.URL.finditer(text)}
        keyring = Keyring(settings)
        # Hiding one also lets the page be opened by its stand-in, should the model ask for it.
        keyed = " ".join(url for url in urls if keyring.hide(url) != url)
        self._keys = {*keys.keys_in(keyed), *(secret for secret in settings.secrets() if secret in keyed)}
        self._random_keys = keys.spellings(filter(keys.looks_random, self._keys))

    def hide_in(self, messages: list[Message]) -> list[Message]:
        """The messages with a stand-in for each such key."""
        if not self._keys:
            return messages
        return [{**message, "content": self._hide(message["content"])} for message in messages]

    def _hide(self, text: str) -> str:
        text = keys.URL.sub(lambda url: keys.hide_in_url(url[0], (), self._stand_in), text)
        for key in self._random_keys:  # in a path, or echoed by a page
            text = text.replace(key, keys.stand_in(key))
        return text

    def _stand_in(self, value: str) -> str:
        """The stand-in for a value that is a stored key, or its start: a long address may have been cut short."""
        key = next((key for key in self._keys if key.startswith(value.rstrip("…"))), None)
        return keys.stand_in(key) if key else value
