/** Reads an adapter's JSON Schema as a list of settings. Nothing here knows one adapter from another. */

import { SETTING_LABELS, words } from "@/lib/words";

type Schema = {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
};

export type Kind =
  "switch" | "choice" | "number" | "line" | "text" | "list" | "pairs" | "variables" | "secret" | "account" | "json";
export type Setting = Schema & { key: string; label: string; kind: Kind; advanced: boolean };

// The server hides these whatever the adapter, and lets them be bound to secrets.
const HIDDEN = new Map<string, Kind>([
  ["env", "variables"],
  ["headers", "variables"],
  ["signingSecret", "secret"],
  ["authToken", "secret"],
  ["password", "secret"],
  ["deviceToken", "secret"],
  ["devicePrivateKeyPem", "secret"],
]);
const FIRST = ["url", "authToken", "command", "args", "cwd", "model", "modelAccountId", "effort", "instructions"];
const RARELY_NEEDED = [
  "signingSecret",
  "statusUrl",
  "cancelUrl",
  "apiUrl",
  "effort",
  "modelReasoningEffort",
  "thinking",
  "variant",
  "search",
  "fastMode",
  "yolo",
  "sandbox",
  "extraArgs",
  "instructionsFilePath",
  "promptTemplate",
  "bootstrapPromptTemplate",
  "authMethod",
  "password",
  "sessionKey",
  "deviceToken",
  "devicePrivateKeyPem",
  "disableDeviceAuth",
  "deviceFamily",
  "scopes",
  "clientVersion",
];
const LONGEST_LINE = 10_000;

function kindOf(schema: Schema): Kind {
  const values = schema.additionalProperties;
  if (schema.enum?.every((value) => typeof value === "string")) return "choice";
  if (schema.type === "boolean") return "switch";
  if (schema.type === "integer" || schema.type === "number") return "number";
  if (schema.type === "string") return (schema.maxLength ?? 0) > LONGEST_LINE ? "text" : "line";
  if (schema.type === "array" && schema.items?.type === "string") return "list";
  if (typeof values === "object" && values.type === "string") return "pairs";
  return "json";
}

export function settingsOf(root: Schema): Setting[] {
  /** Follows a reference, and reads "this or null" as "this". */
  function resolve({ $ref, anyOf, ...rest }: Schema): Schema {
    const options = anyOf?.filter((option) => option.type !== "null");
    const target = $ref ? root.$defs?.[$ref.split("/").at(-1)!] : options?.length === 1 ? options[0] : undefined;
    return target ? { ...resolve(target), title: undefined, ...rest } : rest;
  }
  const rank = ({ key }: Setting) => (FIRST.includes(key) ? FIRST.indexOf(key) : FIRST.length);

  return Object.entries(resolve(root).properties ?? {})
    .map(([key, property]): Setting => {
      const schema = resolve(property);
      const kind = HIDDEN.get(key) ?? (key === "modelAccountId" ? "account" : kindOf(schema));
      const worksAsItIs = kind === "number" || (kind === "line" && Boolean(schema.default));
      const label = schema.title ?? SETTING_LABELS.get(key) ?? words(key);
      const description = schema.description?.replace(`${label}. `, "");
      return { ...schema, key, kind, label, description, advanced: worksAsItIs || RARELY_NEEDED.includes(key) };
    })
    .sort((a, b) => rank(a) - rank(b));
}
