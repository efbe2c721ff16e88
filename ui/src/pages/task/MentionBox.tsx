import { useId, useRef, useState, type ComponentProps, type KeyboardEvent } from "react";
import { flushSync } from "react-dom";
import { employed, useAgents } from "@/api/queries";
import type { Agent } from "@/api/types";
import { Avatar } from "@/design/Marks";
import { words } from "@/lib/words";

const MAX_OFFERED = 6;
// As on the server, the @ of an e-mail address or a URL starts no mention.
const BEING_TYPED = /(?<![\w/.@\\])@((?:[^\s@][^\n@]{0,40})?)$/;

type Props = Omit<ComponentProps<"textarea">, "value" | "onChange"> & {
  value: string;
  onChange: (text: string) => void;
};

/** A text box that completes an agent's name after an @. */
export function MentionBox({ value, onChange, ...rest }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  const agents = employed(useAgents().data);
  // Null while there is nothing to offer, as after Escape.
  const [caret, setCaret] = useState<number | null>(null);
  const [moves, setMoves] = useState(0);
  const typed = caret === null ? undefined : BEING_TYPED.exec(value.slice(0, caret))?.[1];
  const matches = (agent: Agent) => ` ${agent.name}`.toLowerCase().includes(` ${typed}`.toLowerCase());
  const offered = typed === undefined ? [] : agents.filter(matches).slice(0, MAX_OFFERED);
  const active = offered.at(moves % offered.length);

  function complete(agent: Agent) {
    const before = `${value.slice(0, caret! - typed!.length)}${agent.name} `;
    flushSync(() => {
      onChange(before + value.slice(caret!));
      setCaret(null);
    });
    box.current?.setSelectionRange(before.length, before.length);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!active || event.metaKey || event.ctrlKey || event.nativeEvent.isComposing) return;
    if (event.key === "ArrowDown") setMoves(moves + 1);
    else if (event.key === "ArrowUp") setMoves(moves - 1);
    else if (event.key === "Enter" || event.key === "Tab") complete(active);
    else if (event.key === "Escape") setCaret(null);
    else return;
    event.preventDefault();
  }

  return (
    <div className="relative">
      <textarea
        {...rest}
        ref={box}
        value={value}
        aria-autocomplete="list"
        aria-controls={active && listId}
        aria-activedescendant={active && listId + active.id}
        onChange={({ target }) => {
          onChange(target.value);
          setCaret(target.selectionStart);
          setMoves(0);
        }}
        onSelect={({ currentTarget }) => setCaret((at) => (at === currentTarget.selectionStart ? at : null))}
        onBlur={() => setCaret(null)}
        onKeyDown={onKeyDown}
      />
      {active && (
        <ul id={listId} role="listbox" aria-label="Agents" className="float absolute bottom-full mb-1 w-72 p-1">
          {offered.map((agent) => (
            <li
              key={agent.id}
              id={listId + agent.id}
              role="option"
              aria-selected={agent === active}
              data-selected={agent === active}
              className="option hover:bg-hover"
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => complete(agent)}
            >
              <Avatar name={agent.name} size={16} />
              <span className="truncate">{agent.name}</span>
              <span className="ml-auto truncate text-xs text-muted">{agent.title ?? words(agent.role)}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
