import { expect, test } from "vitest";
import { choiceFor, NOTHING, type Awaiting } from "./choices";

const agent = { adapterType: "codex_local", model: "its-own", budgetMonthlyCents: 500 } as Awaiting;
const all = {
  runtime: "claude_local",
  model: "shared",
  account: "a",
  budget: "20",
  keepsRuntimes: true,
  keepsBudgets: true,
};

test("a kept suggestion takes no model or account of another runtime", () => {
  expect(choiceFor(agent, all)).toEqual({
    adapterType: "codex_local",
    model: "its-own",
    modelAccountId: null,
    budgetMonthlyCents: 500,
  });
});

test("the choice for all replaces suggestions that are not kept", () => {
  expect(choiceFor(agent, { ...all, model: "", keepsRuntimes: false, keepsBudgets: false })).toEqual({
    adapterType: "claude_local",
    model: null,
    modelAccountId: "a",
    budgetMonthlyCents: 2000,
  });
});

test("an agent's own choice comes first, even no limit", () => {
  expect(choiceFor(agent, all, { ...NOTHING, runtime: "claude_local", budget: "0" })).toMatchObject({
    model: "shared",
    budgetMonthlyCents: 0,
  });
});
