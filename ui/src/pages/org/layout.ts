/** Where each card of the org chart goes, and the lines between them. */

export const CARD = { width: 232, height: 88 };
export const BOARD = "board";
export const BOARD_HEIGHT = 36;

const GAP = { column: 20, level: 48, stack: 20 };
/** Room on the left of a stack for the line that it hangs from. */
const INDENT = 20;
const MAX_SIDE_BY_SIDE = 4;
const COMFORTABLE_STACK = 5;
const MAX_OUTLINE_DEPTH = 4;
/** Up to this many agents, every team starts unfolded. */
const SMALL_COMPANY = 30;

type Member = { id: string; reportsTo: string | null };
/** Each manager's direct reports, by id. */
export type Teams = Map<string, string[]>;
export type Box = { x: number; y: number; width: number; height: number };
/** `cards` is in reading order: a manager, then everyone below it. `lines` is an SVG path. */
export type Chart = { cards: Map<string, Box>; lines: string; width: number; height: number };

export function teamsOf(members: Member[]): Teams {
  const present = new Set(members.map((member) => member.id));
  const teams: Teams = new Map();
  for (const { id, reportsTo } of members) {
    const manager = reportsTo && present.has(reportsTo) ? reportsTo : BOARD;
    teams.set(manager, [...(teams.get(manager) ?? []), id]);
  }
  return teams;
}

export function everyoneBelow(teams: Teams, id: string): string[] {
  return (teams.get(id) ?? []).flatMap((report) => [report, ...everyoneBelow(teams, report)]);
}

/** A large company opens on its shape: wherever teams stand side by side, they are folded. */
export function foldedAtFirst(teams: Teams): Set<string> {
  if (everyoneBelow(teams, BOARD).length <= SMALL_COMPANY) return new Set();
  const peers = [...teams.values()].map((reports) => reports.filter((id) => teams.has(id)));
  return new Set(peers.filter((managers) => managers.length > 1).flat());
}

/** `room` is the width of the screen. Where it has no room for two columns, the chart is an indented outline. */
export function layOut(teams: Teams, folded: ReadonlySet<string>, room: number): Chart {
  const maxStacks = Math.floor(room / (INDENT + CARD.width + GAP.column));
  const reportsOf = (id: string) => (folded.has(id) ? [] : (teams.get(id) ?? []));
  const cards = new Map<string, Box>();
  const lines: string[] = [];

  function put(id: string, x: number, y: number): Box {
    const box = { x, y, width: CARD.width, height: id === BOARD ? BOARD_HEIGHT : CARD.height };
    cards.set(id, box);
    return box;
  }

  function hang(box: Box, fromY: number) {
    lines.push(`M${box.x - INDENT / 2} ${fromY}V${box.y + box.height / 2}H${box.x}`);
  }

  /** Returns the top of the next card. */
  function outline(id: string, depth: number, y: number, managerBottom?: number): number {
    const box = put(id, Math.min(depth, MAX_OUTLINE_DEPTH) * INDENT, y);
    if (managerBottom !== undefined) hang(box, managerBottom);
    const bottom = y + box.height;
    return reportsOf(id).reduce((top, report) => outline(report, depth + 1, top, bottom), bottom + GAP.stack);
  }

  /** Returns the width taken. */
  function tree(id: string, left: number, y: number): number {
    const box = put(id, left, y);
    const reports = reportsOf(id);
    if (!reports.length) return CARD.width;
    const top = y + box.height + GAP.level;
    const rail = top - GAP.level / 2;
    const leaves = reports.filter((report) => !reportsOf(report).length);
    const stacked = leaves.length > Math.min(MAX_SIDE_BY_SIDE, maxStacks) || (leaves.length > 1 && hasPeerTeam(id));
    const drops: number[] = [];
    let x = left;

    for (const report of stacked ? reports.filter((each) => reportsOf(each).length) : reports) {
      x += tree(report, x, top) + GAP.column;
      drops.push(cards.get(report)!.x + CARD.width / 2);
      lines.push(`M${drops.at(-1)} ${rail}V${top}`);
    }
    if (stacked) {
      const stacks = Math.min(maxStacks, Math.ceil(leaves.length / COMFORTABLE_STACK));
      const perStack = Math.ceil(leaves.length / stacks);
      for (let first = 0; first < leaves.length; first += perStack) {
        for (const [row, leaf] of leaves.slice(first, first + perStack).entries()) {
          hang(put(leaf, x + INDENT, top + row * (CARD.height + GAP.stack)), rail);
        }
        drops.push(x + INDENT / 2);
        x += INDENT + CARD.width + GAP.column;
      }
    }

    const width = x - GAP.column - left;
    const middle = stacked ? left + width / 2 : (drops[0]! + drops.at(-1)!) / 2;
    box.x = middle - CARD.width / 2;
    lines.push(`M${middle} ${y + box.height}V${rail}M${Math.min(middle, ...drops)} ${rail}`);
    lines.push(`H${Math.max(middle, ...drops)}`);
    return width;
  }

  /** Teams that share a row must be narrow. */
  function hasPeerTeam(id: string) {
    const peers = [...teams.values()].find((reports) => reports.includes(id)) ?? [];
    return peers.some((peer) => peer !== id && reportsOf(peer).length);
  }

  if (maxStacks < 2) outline(BOARD, 0, 0);
  else tree(BOARD, 0, 0);
  const boxes = [...cards.values()];
  return {
    cards,
    lines: lines.join(""),
    width: Math.max(...boxes.map((box) => box.x + box.width)),
    height: Math.max(...boxes.map((box) => box.y + box.height)),
  };
}
