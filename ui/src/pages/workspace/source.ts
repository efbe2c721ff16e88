/** A workspace's source is one field to a person: a folder, or a git address. */

import type { Schemas } from "@/api/types";
import { words } from "@/lib/words";

export type Workspace = Schemas["Workspace"];

/** For a box that takes a path or a command, which a phone must not correct. */
export const CODE_INPUT = {
  className: "control font-mono",
  autoComplete: "off",
  autoCapitalize: "off",
  autoCorrect: "off",
  spellCheck: false,
};

export const SOURCE_INPUT = { ...CODE_INPUT, maxLength: 4096, placeholder: "~/code/shop or git@host:acme/shop.git" };

/** As git tells them apart: by a colon before any slash. */
export function isAddress(source: string) {
  return /^[^/]*:/.test(source);
}

export function whereabouts(source: string) {
  return isAddress(source) ? { cwd: null, repoUrl: source } : { cwd: source, repoUrl: null };
}

export function sourceOf(workspace: Workspace) {
  return workspace.cwd ?? workspace.repoUrl ?? "";
}

export function nameOf(source: string) {
  const last = source.split(/[/:]/).findLast((part) => /[^\s.~]/.test(part));
  return last?.replace(/\.git$/, "").slice(0, 200) || "Code";
}

export function summaryOf(workspace: Workspace) {
  if (workspace.kind === "folder") return `${workspace.name} · shared folder`;
  return `${workspace.name} · ${workspace.finish === "merge" ? "merges into" : "pull requests to"} ${workspace.repoRef}`;
}

/** Throws a refusal again, with its field called what the form calls it. */
export function renamingFields(labels: Record<string, string>) {
  return (error: Error): never => {
    for (const [field, label] of Object.entries(labels)) {
      error.message = error.message.replace(new RegExp(`^(${words(field)}|${field}\\.\\d+):`), `${label}:`);
    }
    throw error;
  };
}
