import asyncio
import inspect
from itertools import chain, repeat

PATIENCE_SECONDS = 60


async def until(condition, what="the condition", patience=PATIENCE_SECONDS):
    """Wait for `condition`, a plain or async callable, to give something true, and return that."""
    try:
        async with asyncio.timeout(patience):
            for pause in chain((0.005, 0.01, 0.02), repeat(0.04)):
                result = condition()
                if result := await result if inspect.isawaitable(result) else result:
                    return result
                # Asking too often takes the processor from what is being waited for.
                await asyncio.sleep(pause)
    except TimeoutError:
        raise AssertionError(f"Gave up waiting for {what}") from None


async def between_passes(server):
    """Wait for this just before moving the clock far: a pass that is under way would seem to have been stuck."""
    await until(lambda: not any(pulse.busy_since for pulse in server.database.pulses.values()), "idle loops")
