import { useAttention } from "./queries";
import type { Schemas } from "./types";

export type Person = Schemas["Person"];

/** Whoever holds the owner's token. */
export const BOARD_USER = "local-board";

/** The owner is the board until they give themselves a name. */
export function shownName(name: string | null | undefined) {
  return !name || name === "Board" ? "The board" : name;
}

/** Those who were removed too, since history names them. They have no role. */
export function usePeople(): Person[] | undefined {
  return useAttention().data?.people;
}

export function usePersonName(): (id: string | null | undefined) => string {
  const people = usePeople();
  return (id) => {
    const name = people?.find((person) => person.id === id)?.name;
    return name || !id || id === BOARD_USER ? shownName(name) : "A person";
  };
}
