import clsx from "clsx";
import { cloneElement, useId, useState, type ComponentProps, type ReactElement, type ReactNode } from "react";
import { UnsavedGuard } from "./UnsavedGuard";

type Control = ReactElement<{ id?: string; "aria-describedby"?: string }>;

/** A label and a hint around one `<input>`, `<textarea>` or `<select>` of class `control`. */
export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: Control }) {
  const id = useId();
  return (
    <div className="min-w-0 space-y-1">
      <label htmlFor={id} className="block font-medium">
        {label}
      </label>
      {cloneElement(children, { id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export type Choice = { value: string; label: string };

type SelectProps = ComponentProps<"select"> & { choices: Choice[]; /** The label of the empty value. */ none?: string };

export function Select({ choices, none, className, ...rest }: SelectProps) {
  return (
    <select className={clsx("control", className)} {...rest}>
      {none !== undefined && <option value="">{none}</option>}
      {choices.map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Checkbox({ label, hint, ...rest }: ComponentProps<"input"> & { label: string; hint?: ReactNode }) {
  return (
    <label className="flex items-start gap-2 py-1">
      <input type="checkbox" className="mt-0.5 size-4 shrink-0 accent-solid" {...rest} />
      <span>
        <span className="font-medium">{label}</span>
        {hint && <span className="block text-xs text-muted">{hint}</span>}
      </span>
    </label>
  );
}

/** A monthly budget in dollars. Read it back with `cents`. Empty means no limit. */
export function BudgetInput({ cents, ...rest }: ComponentProps<"input"> & { cents?: number }) {
  const limits = { min: 0.01, max: 1e9, step: 0.01 };
  const start = cents ? (cents / 100).toFixed(cents % 100 ? 2 : 0) : undefined;
  return (
    <input
      className="control"
      type="number"
      inputMode="decimal"
      placeholder="No limit"
      defaultValue={start}
      {...limits}
      {...rest}
    />
  );
}

/** A number of runs. Read it back with `count`. */
export function CountInput(props: ComponentProps<"input">) {
  return <input className="control" type="number" inputMode="numeric" min={1} max={1_000_000} {...props} />;
}

export type Values = {
  text: (name: string) => string;
  /** With its white space, as a password needs. */
  exact: (name: string) => string;
  /** Null when empty. */
  optional: (name: string) => string | null;
  cents: (name: string) => number;
  /** Null when empty. */
  count: (name: string) => number | null;
  checked: (name: string) => boolean;
};

export function valuesOf(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const exact = (name: string) => String(data.get(name) ?? "");
  const text = (name: string) => exact(name).trim();
  return {
    text,
    exact,
    optional: (name) => text(name) || null,
    cents: (name) => Math.round(Number(text(name)) * 100),
    count: (name) => (text(name) ? Number(text(name)) : null),
    checked: (name) => data.has(name),
  };
}

type FormProps = {
  onSubmit: (values: Values) => void;
  /** A refusal is shown above the buttons, and what was typed stays. */
  error?: Error | null;
  buttons: ReactNode;
  /** For a form in a page rather than a dialog: ask before navigation loses what was typed. */
  guarded?: boolean;
  /** A save was refused in a way that `error` does not show. */
  unsaved?: boolean;
  children: ReactNode;
};

/** Submits on Enter in a line, and on Ctrl-Enter or ⌘-Enter anywhere. */
export function Form({ onSubmit, error, buttons, guarded, unsaved, children }: FormProps) {
  const [edited, setEdited] = useState(false);
  return (
    <form
      className="space-y-4"
      onChange={() => setEdited(true)}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        setEdited(false);
        onSubmit(valuesOf(event.currentTarget));
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) {
          event.preventDefault();
          // A form may have opened the dialog that this one is in.
          event.stopPropagation();
          event.currentTarget.querySelector<HTMLButtonElement>("[type=submit]")?.click();
        }
      }}
    >
      {children}
      {guarded && (edited || error || unsaved) && <UnsavedGuard />}
      <div className="form-end space-y-4">
        {error && (
          <p role="alert" className="wrap-anywhere text-bad">
            {error.message}
          </p>
        )}
        <div className="flex flex-wrap justify-end gap-2">{buttons}</div>
      </div>
    </form>
  );
}
