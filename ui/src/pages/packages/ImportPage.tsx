import { Link } from "@tanstack/react-router";
import { useEffect, useRef, useState } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import type { Schemas } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Form } from "@/design/Form";
import { Masthead } from "../wizard/Masthead";
import { Preview } from "./Preview";
import { SourceForm } from "./SourceForm";
import { useImport, type ImportRequest } from "./useImport";

/** What was previewed is what is imported. */
type Seen = { request: ImportRequest; preview: Schemas["ImportPreview"]; key: string };

async function lookAt(request: ImportRequest): Promise<Seen> {
  return { request, preview: await ok(api.POST("/api/companies/import/preview", { body: request })), key: newKey() };
}

export default function ImportPage() {
  const [seen, setSeen] = useState<Seen>();
  const look = useAction(async (request: () => Promise<ImportRequest>) => lookAt(await request()), {
    inline: true,
    onDone: setSeen,
  });
  const sound = seen?.preview.errors.length === 0 ? seen : undefined;
  const title = sound ? `Import ${sound.preview.manifest?.company.name}` : "Import a package";

  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Headcount`;
    heading.current?.focus();
  }, [title]);

  return (
    <main className="min-h-dvh bg-page px-4 pt-5 pb-10 md:pt-[6vh]">
      <div className="mx-auto max-w-xl">
        <Masthead>
          <Link to="/" className={buttonClass("quiet")}>
            Cancel
          </Link>
        </Masthead>
        <h1 ref={heading} tabIndex={-1} className="text-xl font-semibold wrap-anywhere outline-none">
          {title}
        </h1>
        <p className="mt-1 mb-6 text-base text-muted">
          {sound
            ? "Nothing has been stored yet. What you import starts only once you have set it up."
            : "A company as a folder of Markdown files. You see what it holds before anything is stored."}
        </p>
        {/* It stays in the page, since a chosen file cannot be put back into its field. */}
        <div hidden={Boolean(sound)}>
          <SourceForm
            busy={look.isPending}
            error={look.error}
            faults={(look.isSuccess && seen?.preview.errors) || []}
            onSubmit={look.mutate}
          />
          <div className="mt-8 space-y-2 border-t pt-6">
            <p className="font-medium">Coming from Paperclip?</p>
            <p className="text-muted">This copies a company from a running one, with its tasks, comments and costs.</p>
            <Copyable label="the command" text="headcount migrate --from http://127.0.0.1:3100" />
          </div>
        </div>
        {sound && <Confirmation seen={sound} onSeen={setSeen} onBack={() => setSeen(undefined)} />}
      </div>
    </main>
  );
}

function Confirmation({ seen, onSeen, onBack }: { seen: Seen; onSeen: (seen: Seen) => void; onBack: () => void }) {
  const { request, preview, key } = seen;
  const importing = useImport({ inline: true });
  // What is fetched may hold scripts, so it is previewed too.
  const again = useAction(
    async (fetchSkills: boolean) => {
      const next = await lookAt({ ...request, fetchSkills });
      if (next.preview.errors.length) throw new Error(next.preview.errors.join(" "));
      return next;
    },
    { onDone: onSeen },
  );
  const buttons = (
    <>
      <Button disabled={importing.isPending || again.isPending} onClick={onBack}>
        Back
      </Button>
      <Button type="submit" look="primary" busy={importing.isPending} disabled={again.isPending}>
        Import
      </Button>
    </>
  );
  return (
    <Form
      onSubmit={() => importing.mutate({ ...request, digest: preview.digest, idempotencyKey: key })}
      error={importing.error}
      buttons={buttons}
    >
      <Preview
        preview={preview}
        fetchesSkills={Boolean(again.isPending ? again.variables : request.fetchSkills)}
        busy={again.isPending || importing.isPending}
        onFetchSkills={again.mutate}
      />
    </Form>
  );
}
