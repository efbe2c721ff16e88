type Fields = Record<string, unknown>;

/** What a person changed in a form, with null for what they removed. Sending only this undoes nobody else's change. */
export function edits<T extends Fields>(shown: Fields, submitted: T): Partial<T> {
  const names = Object.keys({ ...shown, ...submitted });
  const changed = names.filter(
    (name) => JSON.stringify(shown[name] ?? null) !== JSON.stringify(submitted[name] ?? null),
  );
  return Object.fromEntries(changed.map((name) => [name, submitted[name] ?? null])) as Partial<T>;
}

/** The same, for a form that covers only some of a record's fields. */
export function editsTo<T extends Fields>(record: Fields, submitted: T): Partial<T> {
  return edits(Object.fromEntries(Object.keys(submitted).map((name) => [name, record[name]])), submitted);
}
