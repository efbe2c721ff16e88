import { expect, test } from "vitest";
import { settingsOf } from "./configSchema";

test("an adapter that the app has never heard of gets a form", () => {
  const properties = {
    webhookUrl: { type: "string", default: "" },
    method: { $ref: "#/$defs/Method" },
    retries: { anyOf: [{ type: "integer" }, { type: "null" }] },
    headers: { type: "object", additionalProperties: { type: "string" } },
    labels: { type: "object", additionalProperties: { type: "string" } },
    payload: { type: "object" },
  };
  const $defs = { Config: { properties }, Method: { title: "HttpMethod", enum: ["get", "post"] } };
  expect(settingsOf({ $ref: "#/$defs/Config", $defs }).map((each) => [each.label, each.kind, each.advanced])).toEqual([
    ["Webhook url", "line", false],
    ["Method", "choice", false],
    ["Retries", "number", true],
    ["Headers", "variables", false],
    ["Labels", "pairs", false],
    ["Payload", "json", false],
  ]);
});
