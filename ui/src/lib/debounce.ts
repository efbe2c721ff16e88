import { useEffect, useState } from "react";

/** The value once it has stopped changing, so that typing does not send a request for each key. */
export function useSettled<T>(value: T, afterMs = 150) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), afterMs);
    return () => clearTimeout(timer);
  }, [value, afterMs]);
  return settled;
}
