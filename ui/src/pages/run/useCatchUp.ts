import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";

const AT_MOST_EVERY_MS = 200;

/**
 * Reads pages until `readPage` says that there are no more: at first, and again after each `catchUp()`.
 * Only one request is out at a time, and a call during one leads to another, so nothing written meanwhile is missed.
 */
export function useCatchUp(readPage: (signal: AbortSignal) => Promise<boolean>) {
  const [state, setState] = useState<{ caughtUp: boolean; error: Error | null }>({ caughtUp: false, error: null });
  const read = useEffectEvent(readPage);
  const request = useRef(() => {});

  useEffect(() => {
    const stop = new AbortController();
    let [wanted, reading] = [false, false];

    async function readAll() {
      wanted = true;
      if (reading) return;
      reading = true;
      while (wanted && !stop.signal.aborted) {
        wanted = false;
        try {
          while (await read(stop.signal));
          setState({ caughtUp: true, error: null });
        } catch (error) {
          setState((old) => ({ ...old, error: error as Error }));
        }
        await new Promise((resolve) => setTimeout(resolve, AT_MOST_EVERY_MS));
      }
      reading = false;
    }

    request.current = () => void readAll();
    request.current();
    return () => stop.abort();
  }, []);

  return { ...state, catchUp: useCallback(() => request.current(), []) };
}
