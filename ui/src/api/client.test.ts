import { afterEach, expect, test, vi } from "vitest";
import { fromTheRightServer } from "./client";

afterEach(() => vi.unstubAllGlobals());

test.each([
  [2, 200, 3],
  [99, 503, 20],
])("after %i wrong servers the answer is %i, and each got the whole request", async (wrong, status, tries) => {
  const bodies: string[] = [];
  vi.stubGlobal("fetch", async (request: Request) => {
    bodies.push(await request.text());
    const refusal = { status: 503, headers: { "Headcount-Try-Another": "true" } };
    return new Response(null, bodies.length <= wrong ? refusal : {});
  });
  const response = await fromTheRightServer(new Request("http://localhost/api", { method: "POST", body: "{}" }));
  expect([response.status, bodies]).toEqual([status, Array(tries).fill("{}")]);
});
