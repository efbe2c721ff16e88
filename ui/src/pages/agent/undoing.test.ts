import { expect, test } from "vitest";
import { undoing } from "./undoing";

const revision = (...rows: [string, unknown, unknown][]) => ({
  changes: rows.map(([field, before, after]) => ({ field, before, after })),
});

test("undoing goes from the newest value to the oldest, and leaves out what came back by itself", () => {
  const newestFirst = [
    revision(["title", "Lead", null], ["args", ["b"], ["a"]], ["key", "?", "?"]),
    revision(["title", "Junior", "Lead"], ["args", ["a"], ["b"]]),
  ];
  expect(undoing(newestFirst, "?")).toEqual(revision(["title", null, "Junior"], ["key", "?", "?"]).changes);
});
