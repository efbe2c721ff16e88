import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button, IconButton } from "@/design/Button";

type Props<Value> = { label: string; hint: ReactNode; value: Value; onChange: (value: Value) => void };

type RowsProps = {
  label: string;
  hint: ReactNode;
  rows: ReactNode[];
  onAdd: () => void;
  onRemove: (index: number) => void;
};

export function Rows({ label, hint, rows, onAdd, onRemove }: RowsProps) {
  return (
    <fieldset className="min-w-0 space-y-1">
      <legend className="font-medium">{label}</legend>
      {rows.map((row, index) => (
        <div key={index} className="flex items-center gap-1">
          {row}
          <IconButton label={`Remove row ${index + 1}`} icon={X} onClick={() => onRemove(index)} />
        </div>
      ))}
      <div className="flex items-center gap-2">
        <Button icon={Plus} aria-label={`Add to ${label.toLowerCase()}`} onClick={onAdd}>
          Add
        </Button>
        <p className="text-xs text-muted">{hint}</p>
      </div>
    </fieldset>
  );
}

export const VERBATIM = { autoCapitalize: "off", autoComplete: "off", autoCorrect: "off", spellCheck: false };

/** One box for each item, so that nothing needs quoting. */
export function ListInput({ value, onChange, ...group }: Props<string[]>) {
  const [added, setAdded] = useState(false);
  return (
    <Rows
      {...group}
      onAdd={() => {
        setAdded(true);
        onChange([...value, ""]);
      }}
      onRemove={(index) => onChange(value.toSpliced(index, 1))}
      rows={value.map((item, index) => (
        <textarea
          aria-label={`${group.label} ${index + 1}`}
          autoFocus={added}
          rows={1}
          className="control field-sizing-content max-h-40 min-w-0 resize-none font-mono"
          value={item}
          onChange={(event) => onChange(value.with(index, event.target.value))}
          {...VERBATIM}
        />
      ))}
    />
  );
}

type NameProps = {
  names: string[];
  index: number;
  required: boolean;
  readOnly: boolean;
  onChange: (name: string) => void;
};

/** The name in one row of a list, in which no name may be repeated. */
export function NameInput({ names, index, onChange, ...rest }: NameProps) {
  const name = names[index]!;
  return (
    <input
      aria-label={`Name ${index + 1}`}
      placeholder="NAME"
      className="control min-w-0 font-mono read-only:bg-sunken"
      autoFocus={!name}
      ref={(input) =>
        input?.setCustomValidity(name && names.indexOf(name) < index ? "This name is already in the list." : "")
      }
      value={name}
      onChange={(event) => onChange(event.target.value.trim())}
      {...VERBATIM}
      {...rest}
    />
  );
}

/** `hidden` is what the server sent in place of a secret. Sent back under the same name, it keeps the secret. */
type Pair = { name: string; text: string; hidden?: unknown };

export function PairsInput({ value, onChange, ...group }: Props<Record<string, unknown>>) {
  const [pairs, setPairs] = useState(() =>
    Object.entries(value).map(([name, held]): Pair =>
      typeof held === "string" ? { name, text: held } : { name, text: "", hidden: held },
    ),
  );

  function change(next: Pair[]) {
    setPairs(next);
    onChange(
      Object.fromEntries(next.filter((pair) => pair.name).map((pair) => [pair.name, pair.text || (pair.hidden ?? "")])),
    );
  }

  return (
    <Rows
      {...group}
      onAdd={() => change([...pairs, { name: "", text: "" }])}
      onRemove={(index) => change(pairs.toSpliced(index, 1))}
      rows={pairs.map((pair, index) => (
        <>
          <NameInput
            names={pairs.map(({ name }) => name)}
            index={index}
            required={Boolean(pair.text)}
            readOnly={Boolean(pair.hidden)}
            onChange={(name) => change(pairs.with(index, { ...pair, name }))}
          />
          <input
            aria-label={`Value ${index + 1}`}
            placeholder={pair.hidden ? "Hidden" : "Value"}
            className="control min-w-0"
            value={pair.text}
            onChange={(event) => change(pairs.with(index, { ...pair, text: event.target.value }))}
            {...VERBATIM}
          />
        </>
      ))}
    />
  );
}
