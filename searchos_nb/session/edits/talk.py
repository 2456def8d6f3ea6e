"""Edits in words."""

from typing import Literal, Self

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.session import background
from searchos_nb.session.arguments import LONGEST_QUESTION
from searchos_nb.session.control import Control
from searchos_nb.state import events as e


class Talk(Control):
    def steer(self, text: str) -> Self:
        """Tell the orchestrator something. The agents are not interrupted; its reply joins `conversation`."""
        return self._say("steer", text)

    def ask(self, text: str) -> Self:
        """Ask a follow-up. It is answered from the table, which is extended if need be. See `answer`."""
        return self._say("ask", text)

    @property
    def conversation(self) -> pd.DataFrame:
        """Each steer and follow-up, with its reply once there is one."""
        talk: dict[str, tuple[str, str, str | None]] = {}
        with self.read() as state:
            for said in state.conversation:
                if said.kind in ("steer", "ask"):
                    talk.pop(said.text, None)
                    talk[said.text] = said.kind, said.text, None
                elif said.kind == "reply" and said.to in talk:
                    talk[said.to] = *talk[said.to][:2], said.text
        return pd.DataFrame(list(talk.values()), columns=["kind", "text", "reply"], dtype="string")

    @property
    def answer(self) -> str | None:
        """The reply to the latest steer or follow-up, once there is one."""
        talk, said = self.conversation, self._runner.repeats.said
        replies = (talk[talk["text"] == said] if said else talk)["reply"]
        return None if replies.empty or pd.isna(replies.iloc[-1]) else str(replies.iloc[-1])

    def _say(self, kind: Literal["steer", "ask"], text: str) -> Self:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= LONGEST_QUESTION:
            raise BadInput(f"Say something, in up to {LONGEST_QUESTION:,} characters.")
        runner, said = self._runner, e.Said(kind, text.strip())

        def say() -> None:
            call = f"said {said.text}"  # the edit that the orchestrator makes of it
            rerun = runner.repeats.take(call)
            talk = [other for other in runner.state.conversation if said.text in (other.text, other.to)]
            undone = call in runner.state.undone and not rerun and talk[-1].kind == "reply"
            if said not in talk or talk[-1].failed or undone:
                runner.require_writer()
                runner.store.commit(said)
                runner.react()
            runner.repeats.said = said.text

        background.call(say)
        return self
