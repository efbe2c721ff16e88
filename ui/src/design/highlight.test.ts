import { expect, test } from "vitest";
import { highlightLines, learn } from "./highlight";

test("a token that spans lines is coloured on each, and no text is lost", async () => {
  await learn("a.py");
  const text = 'x = """one\n\n<b>two</b>"""\nreturn\n';
  const lines = highlightLines(text, "src/a.b.PY");
  expect(lines.map((line) => line.map((token) => token.text).join("")).join("\n")).toBe(text);
  expect([lines[2]![0]!.className, lines[3]![0]!.className]).toEqual(["text-good", "text-accent"]);
});

test.each(["notes", "a.constructor", "a.__proto__", ""])("%j is left plain", async (name) => {
  await learn(name);
  expect(highlightLines("if\nelse", name)).toEqual([[{ text: "if" }], [{ text: "else" }]]);
});
