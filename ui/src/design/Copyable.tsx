import { Copy } from "lucide-react";
import { useRef } from "react";
import { IconButton } from "./Button";
import { toast } from "./Toasts";

/** A command, a path or a token, to be taken elsewhere. */
export function Copyable({ label, text }: { label: string; text: string }) {
  const code = useRef<HTMLElement>(null);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied");
    } catch {
      // There is no clipboard on plain HTTP, apart from localhost.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      toast("Selected. Copy it with your keyboard.");
    }
  }

  return (
    <div className="flex items-center gap-2 rounded-md border bg-sunken py-1 pr-1 pl-3">
      <code ref={code} className="min-w-0 flex-1 text-left font-mono text-xs wrap-anywhere text-ink">
        {text}
      </code>
      <IconButton label={`Copy ${label}`} icon={Copy} onClick={() => void copy()} />
    </div>
  );
}
