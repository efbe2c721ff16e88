"""Drives `hermes acp`, which ends a failed turn like any other and gives no usage for a cancelled one."""

import asyncio
import re
import sqlite3

from acp import RequestError

from headcount.runtimes.acp.bridge import Conversation, Failed, main
from headcount.runtimes.acp.order import Order
from headcount.runtimes.acp.updates import Json
from headcount.runtimes.hermes.records import Records

_LOOK_EVERY_SEC = 0.25
_OWN_DEFAULT = "Check `provider` and `model`, or leave them empty and choose with `hermes model`."
_LOGGED = re.compile(r"[\d: -]+\[(?P<level>[A-Z]+)\] (?P<logger>[\w.]+): (?P<message>.*)")


class HermesConversation(Conversation):
    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self._records: Records | None = None
        self._logged_error = ""
        self._is_quoting_prompt = False

    def takes_mcp(self) -> bool:
        # It does, without saying so.
        return True

    def describe(self, call: Json) -> Json:
        # It asks under a new id, about a call that it has already reported.
        return call

    def is_worth_logging(self, line: str) -> bool:
        logged = _LOGGED.match(line)
        if not logged:
            return not self._is_quoting_prompt
        self._is_quoting_prompt = logged["message"].startswith("Prompt on session")
        if logged["level"] == "ERROR":
            self._logged_error = logged["message"]
        return logged["level"] != "INFO" and logged["logger"] != "tools.registry"

    async def load(self, session_id: str) -> Json:
        if not (opened := await super().load(session_id)):
            raise RequestError.resource_not_found(session_id)
        return opened

    async def set_up(self, opened: Json) -> str:
        current = _choice_in(opened)
        provider, _, model = current.partition(":")
        provider, model = self.order.provider or provider, self.order.model or model
        if (self.order.provider or self.order.model) and (wanted := f"{provider}:{model}") != current:
            try:
                await self._switch(wanted, current)
            except RequestError as error:
                message = f"Hermes cannot use {wanted}. {_OWN_DEFAULT} It said: {error.data or error}"
                raise Failed("setup_failed", message) from error
        return model

    async def _switch(self, wanted: str, current: str) -> None:
        await self.ask("session/set_model", sessionId=self.session_id, modelId=wanted)
        # The switch drops our MCP server, which a load brings back.
        chosen = _choice_in(await self.load(self.session_id))
        # For a model that its provider does not list, Hermes turns to another provider, and so to another bill.
        if chosen.partition(":")[0] != wanted.partition(":")[0]:
            await self.ask("session/set_model", sessionId=self.session_id, modelId=current)
            raise Failed("setup_failed", f"Hermes was asked for {wanted} and chose {chosen}. {_OWN_DEFAULT}")

    async def prompt(self, text: str) -> Json:
        try:
            self._records = Records.of(self.session_id)
        except sqlite3.Error:
            self._records = None
        if self._records is None:
            message = "Hermes's state.db cannot be read, so its usage could not be counted. Set HERMES_HOME in `env`."
            raise Failed("setup_failed", message)
        self._logged_error = ""
        turn = asyncio.create_task(super().prompt(text))
        try:
            while not (await asyncio.wait([turn], timeout=_LOOK_EVERY_SEC))[0]:
                self._records.charge()
                if self.updates.is_using_a_tool and 0 < self.order.max_turns <= self._records.calls:
                    raise Failed("limit_reached", f"Stopped at its limit of {self.order.max_turns} model calls.")
            return turn.result()
        finally:
            if not turn.done():
                await self.cancel()
                turn.cancel()

    def conclude(self, answer: Json) -> None:
        assert self._records
        super().conclude(answer | {"usage": None})
        if not self._records.has_answered():
            said = self.updates.withdraw_message()
            raise Failed(None, self._logged_error or said or "Hermes ended its turn without an answer.")

    def wind_up(self) -> None:
        if self._records:
            self._records.charge()
        super().wind_up()


def _choice_in(opened: Json) -> str:
    return str((opened.get("models") or {}).get("currentModelId", ""))


if __name__ == "__main__":
    main(HermesConversation)
