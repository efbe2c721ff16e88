import { useMay } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { words } from "@/lib/words";

export type Role = Schemas["Invitation"]["role"];

export const ROLES: Record<Role, { noun: string; about: string }> = {
  viewer: { noun: "a viewer", about: "A viewer follows the work, and changes nothing." },
  member: { noun: "a member", about: "A member creates, takes and reviews work." },
  admin: { noun: "an admin", about: "An admin also manages agents, budgets, secrets and people." },
  owner: { noun: "an owner", about: "An owner is an admin who also manages owners." },
};

/** The roles that the person can give and take away. */
export function useRoleChoices() {
  const may = useMay();
  const roles = (Object.keys(ROLES) as Role[]).filter((role) => may(role === "owner" ? "owner" : "admin"));
  return roles.map((value) => ({ value, label: words(value) }));
}

export function addressOf(link: Schemas["OneTimeLink"]) {
  return link.url ?? location.origin + link.path;
}
