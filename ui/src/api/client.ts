import createClient from "openapi-fetch";
import { words } from "@/lib/words";
import type { paths } from "./schema";

export class ApiError extends Error {
  /** `status` is 0 when the server could not be reached. */
  constructor(
    message: string,
    readonly status: number,
    readonly code?: string,
  ) {
    super(message);
  }
}

const SERVERS_TO_TRY = 20;

/** Behind a load balancer, only one of the servers has a project's files. The others do nothing and say so. */
export async function fromTheRightServer(request: Request) {
  // A clone's body would be a stream, which the browser's own tools cannot show.
  const body = request.method === "GET" ? undefined : await request.arrayBuffer();
  for (let tries = 1; ; tries++) {
    const response = await fetch(new Request(request, { body }));
    if (tries === SERVERS_TO_TRY || !response.headers.has("Headcount-Try-Another")) return response;
  }
}

// Another site cannot send this header, so the server takes it as proof that a request is ours.
export const api = createClient<paths>({ headers: { "X-Headcount-App": "1" }, fetch: fromTheRightServer });

type Refusal = { error?: string; code?: string; details?: unknown };

/** The reply's data, or an ApiError whose message is fit to show. */
export async function ok<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    throw cause instanceof TypeError ? new ApiError("Headcount cannot be reached. Is its server running?", 0) : cause;
  });
  if (response.ok) return data as T;
  const refusal = (error ?? {}) as Refusal;
  throw new ApiError(explain(refusal) ?? `The server answered ${response.status}.`, response.status, refusal.code);
}

/** The API's refusals are written for agents, who know a task as an issue. */
export function inOurWords(message: string) {
  return message
    .replace(/\b([Aa])n issue\b/g, "$1 task")
    .replace(/\bissue(s?)\b/g, "task$1")
    .replace(/\bin_(progress|review)\b/g, "in $1")
    .replace(/\bto todo\b/g, "to To do");
}

function explain(refusal: Refusal) {
  if (refusal.code !== "validation_error") return refusal.error && inOurWords(refusal.error);
  // `adapterConfig.timeoutSec: must be…` becomes "Timeout sec: must be…".
  const named = (message: string) =>
    message.replace(/^(?:\w+\.)*([a-z]\w*):/, (_, field: string) => `${words(field)}:`);
  return (refusal.details as { message: string }[]).map((detail) => named(detail.message)).join(" ");
}

export const PAGE_LIMIT = 1000;

/** Every page of a list that is small enough to hold whole, such as a company's agents. */
export async function allPages<T>(page: (query: { limit: number; offset: number }) => Promise<T[]>): Promise<T[]> {
  const rows: T[] = [];
  for (;;) {
    const more = await page({ limit: PAGE_LIMIT, offset: rows.length });
    rows.push(...more);
    if (more.length < PAGE_LIMIT) return rows;
  }
}

/** For a create, so that a double click or a retry makes one thing. Works on plain HTTP too, unlike randomUUID. */
export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
