import type { ReactNode } from "react";
import { useAction } from "@/api/actions";
import { Button } from "./Button";
import { Copyable } from "./Copyable";
import { Dialog } from "./Dialog";
import { Form, type Values } from "./Form";

type Props = {
  title: string;
  action: string;
  noun: "key" | "link" | "token";
  make: (values: Values) => Promise<string>;
  /** Shown under what was made. */
  more?: (text: string) => ReactNode;
  onClose: () => void;
  children: ReactNode;
};

/** A form that makes a key or a link, which the server will never show again. */
export function ShownOnceDialog({ title, action, noun, make, more, onClose, children }: Props) {
  const making = useAction(make, { inline: true });
  const button = (
    <Button type="submit" look="primary" busy={making.isPending}>
      {action}
    </Button>
  );
  return (
    <Dialog title={title} onClose={onClose}>
      {making.data ? (
        <div className="space-y-3">
          <p>Copy it now{noun === "link" && " and pass it on"}. It is not shown again.</p>
          <Copyable label={noun} text={making.data} />
          {more?.(making.data)}
          <div className="flex justify-end">
            <Button look="primary" autoFocus onClick={onClose}>
              Done
            </Button>
          </div>
        </div>
      ) : (
        <Form onSubmit={making.mutate} error={making.error} buttons={button}>
          {children}
        </Form>
      )}
    </Dialog>
  );
}
