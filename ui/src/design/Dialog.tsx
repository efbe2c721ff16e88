import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { createContext, use, useRef, useState, type ReactNode } from "react";
import { Button, IconButton } from "./Button";
import { toast } from "./Toasts";

type Props = {
  title: string;
  onClose: () => void;
  children: ReactNode;
  /** No heading or padding. */ bare?: boolean;
  /** For reading a document or a file. */
  wide?: boolean;
};

const AskFirst = createContext((discard: () => void) => discard());

/** Leaves a dialog's form, and asks first if that would lose what was typed. */
export function CancelButton({ onCancel }: { onCancel: () => void }) {
  const askFirst = use(AskFirst);
  return <Button onClick={() => askFirst(onCancel)}>Cancel</Button>;
}

/** Open for as long as it is rendered. A click outside does not close one that may hold typed text. */
export function Dialog({ title, onClose, children, bare, wide }: Props) {
  const [opener] = useState(() => document.activeElement);
  const typedInto = useRef(false);
  const content = useRef<HTMLDivElement>(null);
  const isOnlyRead = () => wide && !content.current?.querySelector("form");
  const edited = useRef<{ form: Element | null; submitted?: boolean }>({ form: null });
  const [asking, setAsking] = useState<{ discard: () => void }>();

  function askFirst(discard: () => void) {
    const { form, submitted } = edited.current;
    const isUnsaved = form?.isConnected && (!submitted || form.querySelector("[role=alert]"));
    if (isUnsaved) setAsking({ discard });
    else discard();
  }

  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 bg-veil" />
        <Radix.Content
          ref={content}
          aria-describedby={undefined}
          onInteractOutside={(event) => bare || isOnlyRead() || event.preventDefault()}
          onInput={({ target, currentTarget }) => {
            typedInto.current = !bare;
            if (currentTarget.contains(target as Element))
              edited.current = { form: (target as Element).closest("form") };
          }}
          onSubmitCapture={({ target }) => target === edited.current.form && (edited.current.submitted = true)}
          onEscapeKeyDown={(event) => {
            if (!typedInto.current || isOnlyRead()) return;
            event.preventDefault();
            typedInto.current = false;
            toast("Press Escape again to discard what you typed.", "bad");
          }}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
          }}
          className={clsx(
            "float fixed inset-x-3 top-3 mx-auto max-h-[calc(100dvh-1.5rem)] overflow-y-auto outline-none",
            wide ? "max-w-4xl md:top-[5vh] md:max-h-[90vh]" : "max-w-xl md:top-[10vh] md:max-h-[82vh]",
            !bare && "padded-dialog",
          )}
        >
          <Radix.Title className={bare ? "sr-only" : "mb-4 pr-8 text-base font-semibold wrap-anywhere"}>
            {title}
          </Radix.Title>
          <AskFirst value={askFirst}>{children}</AskFirst>
          {!bare && (
            <IconButton
              label="Close"
              icon={X}
              onClick={() => askFirst(onClose)}
              className="absolute top-2.5 right-2.5"
            />
          )}
          {asking && (
            <Confirm
              title="Discard what you typed?"
              action="Discard"
              onConfirm={() => {
                setAsking(undefined);
                asking.discard();
              }}
              onClose={() => setAsking(undefined)}
            >
              It has not been saved.
            </Confirm>
          )}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

type ConfirmProps = Props & { action: string; onConfirm: () => void; busy?: boolean };

/** For what cannot be undone. */
export function Confirm({ action, onConfirm, busy, children, ...dialog }: ConfirmProps) {
  return (
    <Dialog {...dialog}>
      <div className="text-muted">{children}</div>
      <div className="mt-5 flex justify-end gap-2">
        <Button onClick={dialog.onClose}>Keep it</Button>
        <Button look="danger" busy={busy} onClick={onConfirm}>
          {action}
        </Button>
      </div>
    </Dialog>
  );
}
