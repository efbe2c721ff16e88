import { describe, expect, test } from "vitest";
import { BOARD, foldedAtFirst, layOut, teamsOf, type Chart } from "./layout";

const DESKTOP = 1100;
const PHONE = 390;
const NONE = new Set<string>();

/** Agent 0 leads, and each other reports to the agent that `managerOf` names. */
function company(size: number, managerOf: (index: number) => number) {
  return teamsOf(
    Array.from({ length: size }, (_, index) => ({ id: `${index}`, reportsTo: index ? `${managerOf(index)}` : null })),
  );
}

const SHAPES = {
  flat: company(170, () => 0),
  teams: company(170, (index) => (index <= 13 ? 0 : 1 + (index % 13))),
  binary: company(170, (index) => (index - 1) >> 1),
  chain: company(170, (index) => index - 1),
  lopsided: company(170, (index) => (index * 7919) % Math.ceil(index / 3)),
};

function overlaps({ cards }: Chart) {
  const boxes = [...cards.values()];
  return boxes.filter((a) =>
    boxes.some(
      (b) => a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height,
    ),
  );
}

describe.each([DESKTOP, PHONE])("on a screen %i wide", (room) => {
  test.each(Object.entries(SHAPES))("a %s company has everyone apart, below their manager", (_, teams) => {
    const chart = layOut(teams, NONE, room);
    expect(chart.cards.size).toBe(171);
    expect(overlaps(chart)).toEqual([]);
    expect(Math.min(...[...chart.cards.values()].map((box) => box.x))).toBeGreaterThanOrEqual(0);
    for (const [manager, reports] of teams) {
      for (const report of reports) expect(chart.cards.get(report)!.y).toBeGreaterThan(chart.cards.get(manager)!.y);
    }
  });

  test.each(["flat", "teams"] as const)("a large %s company opens no wider than the screen", (shape) => {
    expect(layOut(SHAPES[shape], foldedAtFirst(SHAPES[shape]), room).width).toBeLessThanOrEqual(room);
  });
});

test("folding hides everyone below", () => {
  expect([...layOut(SHAPES.binary, new Set(["1", "2"]), DESKTOP).cards.keys()]).toEqual([BOARD, "0", "1", "2"]);
});

test("a small company starts unfolded", () => {
  expect(foldedAtFirst(company(15, (index) => (index - 1) >> 1)).size).toBe(0);
});

test("a manager is centred over a few reports", () => {
  const { cards } = layOut(
    company(4, () => 0),
    NONE,
    DESKTOP,
  );
  expect(cards.get("0")!.x).toBe(cards.get("2")!.x);
});

test("an agent whose manager is gone hangs from the board", () => {
  expect(teamsOf([{ id: "a", reportsTo: "gone" }]).get(BOARD)).toEqual(["a"]);
});
