import type { Schemas } from "@/api/types";
import { someOf } from "@/domain/tally";
import { Verbatim } from "../tools/Verbatim";

type Executable = Schemas["Executable"];

/** A character that is invisible, or that reorders its neighbours, could make a command read as another. */
function spelledOut(text: string) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (each) => `\\u{${each.codePointAt(0)!.toString(16)}}`);
}

/** Each in full. One that many agents share is shown once. */
export function Executables({ executables }: { executables: Executable[] }) {
  const groups = new Map<string, Executable & { names: string[] }>();
  for (const each of executables) {
    const key = JSON.stringify([each.kind, each.setting, each.value]);
    if (!groups.has(key)) groups.set(key, { ...each, names: [] });
    groups.get(key)!.names.push(each.name);
  }
  return (
    <div className="space-y-3 wrap-anywhere">
      {[...groups].map(([key, { kind, setting, value, names }]) => (
        <Verbatim
          key={key}
          label={spelledOut(`${setting} of the ${kind}${new Set(names).size > 1 ? "s" : ""} ${someOf(names)}`)}
          text={spelledOut(value)}
        />
      ))}
    </div>
  );
}
