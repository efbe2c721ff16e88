import { expect, test } from "vitest";
import { compare } from "./compare";
import { decode, MAX_COLUMNS, MAX_ROWS, readTable } from "./reading";

const table = (bytes: number[]) => readTable(decode(new Uint8Array(bytes), false)!, false).rows;
const codes = (text: string) => [...text].map((each) => each.charCodeAt(0));

test("a table reads the same however a spreadsheet saved it", () => {
  const rows = [
    ["name", "price"],
    ["Café", "1,5"],
  ];
  expect(table([...new TextEncoder().encode('\ufeffname,price\r\n\r\nCafé,"1,5"\r\n')])).toEqual(rows);
  expect(table(codes("name;price\nCafé;1,5"))).toEqual(rows);
  expect(table(codes("sep=|\nname|price\nCafé|1,5"))).toEqual(rows);
  expect(table([0xff, 0xfe, ...codes("name\tprice\rCafé\t1,5").flatMap((code) => [code, 0])])).toEqual(rows);
  expect(decode(new Uint8Array([80, 75, 3, 4, 0, 0]), false)).toBeUndefined();
});

test("a large table is cut, and says so", () => {
  const { rows, isPart } = readTable(`${"x,".repeat(100)}\n`.repeat(1000), false);
  expect([rows.length, rows[0]!.length, isPart]).toEqual([MAX_ROWS + 1, MAX_COLUMNS, true]);
});

test("a comparison folds what is unchanged and marks the words that differ", () => {
  const start = "same\n".repeat(10);
  const lines = compare(`${start}Cast one heavy anvil\n`, `${start}Cast two heavy anvil\n`);
  expect(lines.map((line) => line.kind)).toEqual(["skipped", "same", "same", "same", "removed", "added"]);
  const marked = lines.flatMap((line) => ("pieces" in line ? line.pieces.filter((piece) => piece.changed) : []));
  expect(marked.map((piece) => piece.text)).toEqual(["one", "two"]);
});
