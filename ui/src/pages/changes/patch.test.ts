import { expect, test } from "vitest";
import { anchorOf, findLine, parsePatch } from "./patch";

const PATCH =
  "@@ -3,3 +3,4 @@ def f():\n }\n--- gone\n+@@ -1 +1 @@\r\n+moved\n }\n@@ -20 +21 @@\n-a\n\\ No newline at end of file\n+a\n";

test("lines are numbered on both sides, whatever they look like", () => {
  expect(parsePatch(PATCH).map(({ lines }) => lines)).toEqual([
    [
      { kind: "same", text: "}", old: 3, new: 3 },
      { kind: "removed", text: "-- gone", old: 4 },
      { kind: "added", text: "@@ -1 +1 @@", new: 4 },
      { kind: "added", text: "moved", new: 5 },
      { kind: "same", text: "}", old: 5, new: 6 },
    ],
    [
      { kind: "removed", text: "a", old: 20, unended: true },
      { kind: "added", text: "a", new: 21 },
    ],
  ]);
  expect(parsePatch("")).toEqual([]);
});

test("a comment follows its line only while there is no doubt which it is", () => {
  const found = (line: number, text: string | null, side?: "old") =>
    findLine(parsePatch(PATCH), { path: "f", line, text, side });
  expect(found(6, "}")?.new).toBe(6);
  expect(found(9, "moved")?.new).toBe(5);
  expect(found(4, null, "old")?.text).toBe("-- gone");
  expect([found(9, "}"), found(5, "rewritten"), found(9, null), found(4, "-- gone")]).toEqual(Array(4).fill(undefined));
});

test("a long line is quoted up to a whole character, and is still found", () => {
  const hunks = parsePatch(`@@ -0,0 +1 @@\n+${"x".repeat(999)}😀`);
  const anchor = anchorOf("f", hunks[0]!.lines[0]!, "c");
  expect(anchor.text).toBe("x".repeat(999));
  expect(findLine(hunks, anchor)?.new).toBe(1);
});
