import asyncio
import inspect

PATIENCE_SECONDS = 60


async def until(condition, what="the condition", patience=PATIENCE_SECONDS):
    """Wait for `condition`, a plain or async callable, to give something true, and return that."""
    try:
        async with asyncio.timeout(patience):
            while True:
                result = condition()
                if result := await result if inspect.isawaitable(result) else result:
                    return result
                await asyncio.sleep(0.005)
    except TimeoutError:
        raise AssertionError(f"Gave up waiting for {what}") from None


async def between_passes(server):
    """Wait for this just before moving the clock far: a pass that is under way would seem to have been stuck."""
    await until(lambda: not any(pulse.busy_since for pulse in server.database.pulses.values()), "idle loops")
