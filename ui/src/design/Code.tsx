import { useEffect, useMemo, useState } from "react";
import { grammarOf } from "./grammars";
import type { Token } from "./highlight";

export type Highlighter = typeof import("./highlight");

/** Undefined until it has been fetched, with the grammars of these files. If it cannot be, the text stays plain. */
export function useHighlighter(filenames: string[]) {
  const wanted = [...new Set(filenames.flatMap((name) => grammarOf(name)?.name ?? []))].sort().join();
  const [ready, setReady] = useState<{ wanted: string; highlighter: Highlighter }>();
  useEffect(() => {
    let current = true;
    async function fetchAll() {
      const highlighter = await import("./highlight");
      await Promise.all(wanted.split(",").map(highlighter.learn));
      if (current) setReady({ wanted, highlighter });
    }
    if (wanted) fetchAll().catch(() => {});
    return () => void (current = false);
  }, [wanted]);
  return ready?.wanted === wanted ? ready.highlighter : undefined;
}

/** The tokens of each line: plain at first, and coloured once the highlighter has been fetched. */
export function useHighlighted(text: string, filename: string): Token[][] {
  const highlighter = useHighlighter([filename]);
  return useMemo(
    () => highlighter?.highlightLines(text, filename) ?? text.split("\n").map((line) => [{ text: line }]),
    [highlighter, text, filename],
  );
}

export function Tokens({ line }: { line: Token[] }) {
  return line.map(({ text, className }, index) => (
    <span key={index} className={className}>
      {text}
    </span>
  ));
}

/** A file's text with line numbers, which are left out of a selection. */
export function Code({ text, filename }: { text: string; filename: string }) {
  const lines = useHighlighted(text.replace(/\n$/, ""), filename);
  return (
    <div className="rounded-md border bg-sunken py-2 font-mono text-xs leading-5">
      {lines.map((line, index) => (
        <div
          key={index}
          data-line={index + 1}
          className="flex before:w-11 before:shrink-0 before:pr-3 before:text-right before:text-muted before:content-[attr(data-line)]"
        >
          <span className="min-w-0 pr-3 wrap-anywhere whitespace-pre-wrap">
            <Tokens line={line} />
          </span>
        </div>
      ))}
    </div>
  );
}
