import { useId, type ReactNode } from "react";

type Props<T> = {
  legend: string;
  options: { value: T; label: string; note?: ReactNode }[];
  /** With none, the form cannot be sent until one is chosen. */
  value: T | undefined;
  onChange: (value: T) => void;
};

/** One of a few, each a card with room for a note. */
export function Options<T extends string>({ legend, options, value, onChange }: Props<T>) {
  const name = useId();
  return (
    <fieldset>
      <legend className="mb-1 font-medium">{legend}</legend>
      <div className={`grid gap-2 ${options.length === 3 ? "sm:grid-cols-3" : "sm:grid-cols-2"}`}>
        {options.map((option) => (
          <label
            key={option.value}
            className="flex cursor-pointer items-start gap-2 rounded-md border border-edge p-2.5 has-checked:border-accent"
          >
            <input
              type="radio"
              name={name}
              required
              className="mt-0.5 size-4 shrink-0 accent-solid"
              checked={option.value === value}
              onChange={() => onChange(option.value)}
            />
            <span className="min-w-0">
              <span className="block font-medium">{option.label}</span>
              <span className="block text-xs text-muted">{option.note}</span>
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
