import { useState } from "react";

/** Text that has not been sent yet, which survives leaving the page and reloading it. */
export function useDraft(name: string) {
  const key = `draft:${name}`;
  const [text, setText] = useState(() => localStorage.getItem(key) ?? "");
  function keep(next: string) {
    setText(next);
    if (next) localStorage.setItem(key, next);
    else localStorage.removeItem(key);
  }
  return [text, keep] as const;
}
