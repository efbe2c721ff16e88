import { useEffect, useEffectEvent } from "react";

/** Keys that are not meant for a text box, a menu or a dialog. */
export function useShortcuts(onKey: (key: string, event: KeyboardEvent) => void) {
  const handle = useEffectEvent((event: KeyboardEvent) => {
    const busy = "input, textarea, select, [role=dialog], [role=menu], [contenteditable]";
    const taken = event.target instanceof Element && event.target.closest(busy);
    if (!taken && !event.defaultPrevented && !event.metaKey && !event.ctrlKey && !event.altKey) onKey(event.key, event);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handle(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
