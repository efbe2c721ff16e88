import { expect, test } from "vitest";
import { LogText, plainText } from "./logText";

function logOf(...chunks: string[]) {
  const log = new LogText();
  for (const chunk of chunks) log.append("stdout", chunk);
  return log;
}

const shown = (log: LogText, columns = 80) => log.rows(0, log.rowCount(columns), columns).map((row) => row.text);

test.each([
  ["\x1b[1;31mred\x1b[0m\x1b(B", "red"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07", "link"],
  ["10%\r50%\r100%\r\nnext", "100%\nnext"],
  ["cut \x1b[3", "cut "],
])("%j reads as %j", (raw, plain) => expect(plainText(raw)).toBe(plain));

test("the set-up command's output is headed once, and ends before the program's", () => {
  const log = new LogText();
  log.append("setup", "one\n");
  log.append("setup", "two");
  log.append("stdout", "three\n");
  expect(log.rows(0, 9, 80).map((row) => row.text)).toEqual(["The workspace's set-up command:", "one", "two", "three"]);
});

test("lines and escapes are joined across chunks", () => {
  expect(shown(logOf("one\n\ntw", "o \x1b[3", "2mgreen\nthr", "ee"))).toEqual(["one", "", "two green", "three"]);
});

test("one stream does not break another's line", () => {
  const log = logOf("hel");
  log.append("stderr", "oops\n");
  log.append("stdout", "lo\n");
  expect(log.rows(0, 9, 80)).toEqual([
    { stream: "stderr", text: "oops" },
    { stream: "stdout", text: "hello" },
  ]);
});

test("long lines wrap to each width without splitting a character", () => {
  const log = logOf("abcdefgh\n", "abc😀d\n");
  expect(shown(log, 4)).toEqual(["abcd", "efgh", "abc😀", "d"]);
  expect(shown(log, 8)).toEqual(["abcdefgh", "abc😀d"]);
});

test("any window of rows is a slice of the whole", () => {
  const log = logOf("a\nb\n", "c\n", "dddddd\ne\n", "ffffff");
  const whole = shown(log, 4);
  for (let first = 0; first <= whole.length; first++) {
    expect(log.rows(first, 3, 4).map((row) => row.text)).toEqual(whole.slice(first, first + 3));
  }
});

test("a line without end loses nothing", () => {
  expect(shown(logOf(...Array<string>(20).fill("x".repeat(65_536)))).join("")).toHaveLength(20 * 65_536);
});
