import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useSyncExternalStore } from "react";
import { IconButton } from "./Button";

type Toast = { text: string; tone: "good" | "bad" };

const SHOWN_MS = { good: 3000, bad: 12_000 };

let shown: Toast | null = null;
let timer: ReturnType<typeof setTimeout> | undefined;
let onChange = () => {};

function show(next: Toast | null) {
  clearTimeout(timer);
  shown = next;
  if (next) timer = setTimeout(() => show(null), SHOWN_MS[next.tone]);
  onChange();
}

/** One at a time: the newest replaces the last. */
export function toast(text: string, tone: Toast["tone"] = "good") {
  show({ text, tone });
}

function subscribe(listener: () => void) {
  onChange = listener;
  return () => {};
}

export function Toasts() {
  const current = useSyncExternalStore(subscribe, () => shown);
  const Icon = current?.tone === "bad" ? CircleAlert : CircleCheck;
  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed inset-x-3 bottom-18 z-60 flex justify-center md:bottom-5"
    >
      {current && (
        <div className="float pointer-events-auto flex max-w-md items-center gap-2 py-1 pr-1 pl-3">
          <Icon size={16} className={`shrink-0 ${current.tone === "bad" ? "text-bad" : "text-good"}`} />
          <p className="py-1 wrap-anywhere">{current.text}</p>
          <IconButton label="Dismiss" icon={X} onClick={() => show(null)} />
        </div>
      )}
    </div>
  );
}
