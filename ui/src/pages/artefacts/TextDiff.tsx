import clsx from "clsx";
import { useMemo, useState } from "react";
import { Button } from "@/design/Button";
import { counted } from "@/lib/format";
import { compare } from "./compare";

const LINES_AT_A_TIME = 2000;

const LOOKS = {
  same: { Tag: "div", line: "text-muted before:content-['']", word: "" },
  added: { Tag: "ins", line: "bg-good/10 before:content-['+']", word: "bg-good/25" },
  removed: { Tag: "del", line: "bg-bad/10 before:content-['−']", word: "bg-bad/25" },
} as const;

export function TextDiff({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => compare(before, after), [before, after]);
  const [shown, setShown] = useState(LINES_AT_A_TIME);
  if (lines.every((line) => line.kind === "skipped")) return <p className="text-muted">The text is the same.</p>;
  return (
    <div className="overflow-hidden rounded-md border font-mono text-xs leading-5">
      {lines.slice(0, shown).map((line, index) => {
        if (line.kind === "skipped") {
          return (
            <div key={index} className="bg-sunken px-6 py-0.5 font-sans text-muted">
              {counted(line.count, "unchanged line")}
            </div>
          );
        }
        const { Tag, ...look } = LOOKS[line.kind];
        return (
          <Tag
            key={index}
            className={clsx("flex min-h-5 no-underline before:w-6 before:shrink-0 before:text-center", look.line)}
          >
            <span className="min-w-0 pr-2 wrap-anywhere whitespace-pre-wrap">
              {line.pieces.map(({ text, changed }, at) => (
                <span key={at} className={changed ? look.word : undefined}>
                  {text}
                </span>
              ))}
            </span>
          </Tag>
        );
      })}
      {lines.length > shown && (
        <Button look="quiet" className="w-full font-sans" onClick={() => setShown(shown + LINES_AT_A_TIME)}>
          Show more
        </Button>
      )}
    </div>
  );
}
