import Papa from "papaparse";

export const MAX_ROWS = 500;
export const MAX_COLUMNS = 50;
const MAX_CELL_CHARS = 500;

/** Undefined for bytes that are no text. With `isCut`, half a character at the end is dropped. */
export function decode(bytes: Uint8Array, isCut: boolean): string | undefined {
  const marked = { fffe: "utf-16le", feff: "utf-16be" }[(((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0)).toString(16)];
  let text;
  try {
    text = new TextDecoder(marked ?? "utf-8", { fatal: !marked }).decode(bytes, { stream: isCut });
  } catch {
    // What spreadsheets on Windows save.
    text = new TextDecoder("windows-1252").decode(bytes);
  }
  return text.includes("\0") ? undefined : text.replace(/\r\n?/g, "\n");
}

/** The first rows and columns of a table, whichever character separates its cells. */
export function readTable(text: string, isCut: boolean) {
  const stated = /^sep=(.)\n/.exec(text);
  const body = text.slice(stated?.[0].length);
  const { data } = Papa.parse<string[]>(body, {
    delimiter: stated?.[1] ?? delimiterOf(body),
    skipEmptyLines: "greedy",
  });
  const whole = isCut && data.length > 1 ? data.slice(0, -1) : data;
  const rows = whole.slice(0, MAX_ROWS + 1);
  const columns = Math.max(0, ...rows.map((row) => row.length));
  const cell = (value = "") => (value.length > MAX_CELL_CHARS ? `${value.slice(0, MAX_CELL_CHARS)}…` : value);
  return {
    rows: rows.map((row) => Array.from({ length: Math.min(columns, MAX_COLUMNS) }, (_, at) => cell(row[at]))),
    isPart: isCut || whole.length > rows.length || columns > MAX_COLUMNS,
  };
}

/** The one under which the most rows have the same number of cells. A title or a decimal comma does not mislead it. */
function delimiterOf(text: string) {
  const agreeing = (delimiter: string) => {
    const widths = Papa.parse<string[]>(text, { delimiter, preview: 50 }).data.map((row) => row.length);
    return Math.max(0, ...widths.map((width) => (width > 1 ? widths.filter((each) => each === width).length : 0)));
  };
  return [",", "\t", ";", "|"].map((each) => [each, agreeing(each)] as const).sort((a, b) => b[1] - a[1])[0]![0];
}
