import { Command } from "cmdk";
import { Check, Plus } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type ReactElement, type ReactNode } from "react";
import type { Choice } from "./Form";

const MAX_SHOWN = 100;

type Props = {
  label: string;
  trigger: ReactElement;
  choices: (Choice & { icon?: ReactNode })[];
  chosen: (string | null | undefined)[];
  onPick: (value: string) => void;
  /** Stay open, for choosing several. */
  multiple?: boolean;
  /** The choices come from the server for this text, so they are not filtered here. */
  onSearch?: (text: string) => void;
  /** Offered for a text that is no choice's name. */
  onCreate?: (text: string) => void;
  /** Said while there are no choices at all. */
  empty?: string;
};

/** A list to choose from that narrows as you type. */
export function Picker({ label, trigger, choices, chosen, onPick, multiple, onSearch, onCreate, empty }: Props) {
  const [open, setOpen] = useState(false);
  const [text, setText] = useState("");
  const matching = choices.filter((choice) => onSearch || choice.label.toLowerCase().includes(text.toLowerCase()));
  const name = text.trim();
  const creatable = onCreate && name && !choices.some((choice) => choice.label.toLowerCase() === name.toLowerCase());

  function search(next: string) {
    setText(next);
    onSearch?.(next);
  }

  function show(next: boolean) {
    setOpen(next);
    if (next) search("");
  }

  return (
    <Popover.Root open={open} onOpenChange={show}>
      <Popover.Trigger asChild>{trigger}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content aria-label={label} align="start" sideOffset={4} collisionPadding={8} className="float w-64">
          <Command label={label} shouldFilter={false} loop>
            <Command.Input
              value={text}
              onValueChange={search}
              maxLength={200}
              placeholder={`${label}…`}
              className="w-full border-b px-3 py-2 text-[16px] outline-none md:text-sm"
            />
            <Command.List label={label} className="max-h-72 overflow-y-auto p-1">
              {matching.slice(0, MAX_SHOWN).map((choice) => (
                <Command.Item
                  key={choice.value}
                  value={`is ${choice.value}`}
                  className="option"
                  onSelect={() => {
                    onPick(choice.value);
                    if (!multiple) setOpen(false);
                  }}
                >
                  {choice.icon && <span aria-hidden>{choice.icon}</span>}
                  <span className="flex-1 truncate">{choice.label}</span>
                  {chosen.some((value) => (value ?? "") === choice.value) && <Check size={14} />}
                </Command.Item>
              ))}
              {creatable && (
                <Command.Item
                  value="create"
                  className="option"
                  onSelect={() => {
                    onCreate(name);
                    search("");
                  }}
                >
                  <Plus size={14} className="shrink-0 text-muted" />
                  <span className="truncate">Create “{name}”</span>
                </Command.Item>
              )}
            </Command.List>
            {!matching.length && !creatable && (
              <p className="px-3 pb-3 text-muted">{(!choices.length && empty) || "Nothing matches."}</p>
            )}
            {matching.length > MAX_SHOWN && <p className="px-3 pb-2 text-xs text-muted">Type to see more.</p>}
          </Command>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
