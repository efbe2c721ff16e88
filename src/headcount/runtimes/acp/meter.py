"""Charges what an agent says that it used: its own cost where it gives one, and its tokens."""

from decimal import Decimal

from headcount.runtimes.acp.updates import Json
from headcount.runtimes.bridge.voice import report


class Meter:
    def __init__(self, model: str, charged: str = "0") -> None:
        """`charged` is the session's cost up to which earlier runs have been charged."""
        self._provider, _, self._model = model.partition("/") if "/" in model else ("", "", model)
        self.charged = Decimal(charged)
        self._charges = 0

    def take_cost(self, cost: Json | None) -> bool:
        """The figure is the session's total. Says whether it has grown."""
        if not cost or cost.get("currency") != "USD" or (total := Decimal(str(cost["amount"]))) == self.charged:
            return False
        # An agent that counts from zero in each process starts below what its session has cost.
        grown = total if total < self.charged and not self._charges else total - self.charged
        if grown <= 0:
            return False
        self.charged, self._charges = total, self._charges + 1
        report("usage", key=f"cost-{self._charges}", provider=self._provider, model=self._model, dollars=str(grown))
        return True

    def take_tokens(self, usage: Json | None) -> None:
        if not usage:
            return
        names = ("input", "output", "thought", "cachedRead", "cachedWrite", "total")
        given, output, thought, read, written, total = (int(usage.get(f"{name}Tokens") or 0) for name in names)
        # Agents differ on whether the input includes the cache, and their total tells.
        includes_cache = total in (given + output, given + output + thought) and given >= read + written
        report(
            "usage",
            key="tokens",
            provider=self._provider,
            model=self._model,
            input=given - read - written if includes_cache else given,
            cache_read=read,
            cache_write=written,
            output=output + thought,
            is_total=True,
            is_paid_for=self._charges > 0,
        )
