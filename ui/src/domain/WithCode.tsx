import { SETTING_LABELS } from "@/lib/words";

/** A sentence from the server, in which backticks mark code. A setting is called what the form calls it. */
export function WithCode({ text }: { text: string }) {
  return text.split("`").map((part, index) => {
    if (index % 2 === 0) return part;
    if (SETTING_LABELS.has(part)) return `“${SETTING_LABELS.get(part)}”`;
    return (
      <code key={index} className="rounded bg-hover px-1 font-mono text-xs">
        {part}
      </code>
    );
  });
}
