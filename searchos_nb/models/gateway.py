"""The one way to a language model: ask for an object, and get it or a clear error."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from searchos_nb.errors import ModelError
from searchos_nb.models.budget import Ledger
from searchos_nb.models.call import Call
from searchos_nb.models.endpoint import Endpoint, Message
from searchos_nb.models.library import litellm
from searchos_nb.models.replies import Misshapen, T, parse, without_thoughts
from searchos_nb.models.roles import Route, route_for
from searchos_nb.models.schema import shape_of
from searchos_nb.settings import Role, Settings
from searchos_nb.state import Store

REPAIRS = 2
ECHO = 2000  # characters of a bad reply that its repair shows


class Models:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._ledger = Ledger(settings, store)
        self._ready = False
        self._roles: dict[Role, Endpoint] = {}
        self._endpoints: dict[Route, Endpoint] = {}
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ready(self) -> None:
        """Import litellm without holding up the loop. `ask` does so itself; `room` would block."""
        if not self._ready:
            await asyncio.to_thread(litellm)
            self._ready = True

    def room(self, role: Role) -> int:
        """How much the messages of a call may hold together, as `size` counts. It shrinks after an overflow."""
        return self._endpoint(role).room

    async def ask(
        self,
        role: Role,
        messages: list[Message],
        reply: type[T],
        *,
        max_tokens: int = 1500,
        check: Callable[[T], None] | None = None,
    ) -> T:
        """Raises ModelError or BudgetSpent. A ValueError from `check` goes back to the model as a correction."""
        await self.ready()
        endpoint = self._endpoint(role)
        request = json.dumps([endpoint.route.model, messages, shape_of(reply, strict=False)], sort_keys=True)
        name = hashlib.sha256(request.encode()).hexdigest()

        def accept(text: str) -> T:
            answer = parse(text, reply)
            if check:
                check(answer)
            return answer

        async with self._asking.setdefault(name, asyncio.Lock()):  # a twin waits, and then finds the reply stored
            if stored := self._store.blob("reply", name):
                with suppress(ValueError):  # this caller's check may be stricter
                    return accept(stored.decode())
            call = Call(role, endpoint, self._ledger, messages, reply, max_tokens)
            return await self._converse(call, name, accept)

    async def _converse(self, call: Call, name: str, accept: Callable[[str], T]) -> T:
        endpoint, asked = call.endpoint, call.messages
        for _ in range(1 + REPAIRS):
            async with call.made() as reply:
                try:
                    answer = accept(reply.text)
                except ValueError as error:
                    fault = error
                else:
                    reply.keep_as = name
                    if reply.had_schema:
                        endpoint.misshapen = 0
                    return answer
            if reply.cut_off:
                fault = ValueError("It was cut off. Be brief.")
                if call.widen():
                    continue
            elif isinstance(fault, Misshapen):
                endpoint.misshapen += reply.had_schema
                call.plain = True
            call.messages = [
                *asked,
                {"role": "assistant", "content": without_thoughts(reply.text)[:ECHO] or "(nothing)"},
                {"role": "user", "content": f"That reply cannot be used. {fault}\nSend the whole JSON object again."},
            ]
        last = " ".join(self._settings.redact(str(fault)).split())[:300].rstrip(".")
        raise ModelError(
            f"{endpoint.route.model} gave no usable reply in {1 + REPAIRS} tries ({last}). Choose a stronger model.",
            "bad_reply",
        )

    def _endpoint(self, role: Role) -> Endpoint:
        if role not in self._roles:
            route = route_for(role, self._settings)
            self._roles[role] = self._endpoints.setdefault(route, Endpoint(route, self._settings))
        return self._roles[role]
