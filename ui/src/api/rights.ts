import type { ReactNode } from "react";
import { useCompany } from "./company";
import type { Company } from "./types";

export type Rank = NonNullable<Company["myRole"]>;

const RANKS: Rank[] = ["viewer", "member", "admin", "owner", "instance_owner"];

/** Whether the person is at least this in the company. It only decides what is offered: the server decides the rest. */
export function useMay(): (least: Rank) => boolean {
  const mine = useCompany().myRole ?? "viewer";
  return (least) => RANKS.indexOf(mine) >= RANKS.indexOf(least);
}

export function Only({ least, children }: { least: Rank; children: ReactNode }) {
  return useMay()(least) ? children : null;
}
