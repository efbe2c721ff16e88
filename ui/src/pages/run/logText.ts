/** A run's output as rows of one height, cheap enough to hold and to wrap again at 100 MB. */

export type Row = { text: string; stream: string };

/** A line longer than this is broken, so that no block is slow to wrap. */
const MAX_UNFINISHED_CHARS = 200_000;

const SET_UP_HEADING: Row = { stream: "system", text: "The workspace's set-up command:" };

/* eslint-disable no-control-regex */
// Colours and cursor moves, titles and links, then the short escapes. Output may stop in the middle of one.
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

/** What a terminal would leave on screen, without colours. */
export function plainText(raw: string) {
  let text = raw.replace(ESCAPES, "");
  // A progress bar draws its line again after each carriage return.
  if (text.includes("\r")) {
    text = text
      .split("\n")
      .map((line) => line.split("\r").findLast(Boolean) ?? "")
      .join("\n");
  }
  return text.replaceAll("\t", "    ").replace(CONTROLS, "");
}

/** The records in a page of a log. */
export function recordsOf(content: string) {
  return content.split("\n").slice(0, -1).map(recordOf);
}

function recordOf(line: string): { stream: string; chunk: string } {
  try {
    return JSON.parse(line) as { stream: string; chunk: string };
  } catch {
    // A power cut can leave a hole in the log.
    return { stream: "system", chunk: "Part of the log is damaged here.\n" };
  }
}

/** Calls `visit` with the bounds of each row. */
function wrap(text: string, columns: number, visit: (start: number, end: number) => void) {
  for (let start = 0; start <= text.length; start++) {
    const newline = text.indexOf("\n", start);
    const end = newline < 0 ? text.length : newline;
    while (end - start > columns) {
      const insideSurrogatePair = (text.charCodeAt(start + columns) & 0xfc00) === 0xdc00;
      const cut = start + columns + Number(insideSurrogatePair);
      visit(start, cut);
      start = cut;
    }
    visit(start, end);
    start = end;
  }
}

export class LogText {
  /** Whole lines. Only those on screen are ever cut into rows. */
  private blocks: Row[] = [];
  /** Each stream's last line, until its newline comes. */
  private unfinished = new Map<string, string>();
  private columns = 0;
  /** For each block, the rows before it. One more entry holds the total. */
  private rowsBefore = [0];

  append(stream: string, chunk: string) {
    if (stream === "setup" && !this.unfinished.has(stream)) this.blocks.push(SET_UP_HEADING);
    // The set-up command is over once the program speaks, so its last line must not trail after the program's.
    else if (stream !== "setup" && this.unfinished.get("setup")) this.append("setup", "\n");
    const text = (this.unfinished.get(stream) ?? "") + chunk;
    const newline = text.lastIndexOf("\n");
    const end = newline < 0 && text.length > MAX_UNFINISHED_CHARS ? text.length : newline;
    if (end >= 0) this.blocks.push({ stream, text: plainText(text.slice(0, end)) });
    this.unfinished.set(stream, text.slice(end + 1));
  }

  rowCount(columns: number) {
    return this.index(columns).at(-1)! + this.unfinishedRows(columns).length;
  }

  rows(first: number, count: number, columns: number): Row[] {
    const before = this.index(columns);
    let [block, after] = [0, before.length];
    while (after - block > 1) {
      const middle = (block + after) >> 1;
      if (before[middle]! <= first) block = middle;
      else after = middle;
    }
    const skipped = first - before[block]!;
    let rows: Row[] = [];
    for (; block <= this.blocks.length && rows.length < skipped + count; block++) {
      const next = this.blocks[block];
      rows = rows.concat(next ? rowsOf(next, columns) : this.unfinishedRows(columns));
    }
    return rows.slice(skipped, skipped + count);
  }

  private unfinishedRows(columns: number) {
    return [...this.unfinished].flatMap(([stream, raw]) =>
      raw ? rowsOf({ stream, text: plainText(raw) }, columns) : [],
    );
  }

  private index(columns: number) {
    if (columns !== this.columns) [this.columns, this.rowsBefore] = [columns, [0]];
    for (const block of this.blocks.slice(this.rowsBefore.length - 1)) {
      let total = this.rowsBefore.at(-1)!;
      wrap(block.text, columns, () => total++);
      this.rowsBefore.push(total);
    }
    return this.rowsBefore;
  }
}

function rowsOf({ stream, text }: Row, columns: number) {
  const rows: Row[] = [];
  wrap(text, columns, (start, end) => rows.push({ stream, text: text.slice(start, end) }));
  return rows;
}
