import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { allPages, api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Confirm } from "@/design/Dialog";
import { Field, type Values } from "@/design/Form";
import { Section } from "@/design/Page";
import { ShownOnceDialog } from "@/design/ShownOnceDialog";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { POOL_NAME } from "../agent/WakingFields";

const STATUSES = { new: "Never connected", online: "Online", offline: "Offline", revoked: "Revoked" };

export function Workers() {
  const [making, setMaking] = useState(false);
  // A worker's pulse is not in the log, so no socket tells of it.
  const query = useQuery({
    queryKey: ["workers"],
    queryFn: () => allPages((query) => ok(api.GET("/api/instance/workers", { params: { query } }))),
    staleTime: 0,
    refetchInterval: ({ state }) => (state.data?.some((worker) => worker.status !== "revoked") ? 5000 : false),
    meta: { on: ["company"] },
  });
  return (
    <Section title="Workers" aside={<Button onClick={() => setMaking(true)}>New worker</Button>}>
      <div className="card">
        <Loaded query={query}>
          {(workers) => (
            <ul aria-label="Workers" className="max-h-80 divide-y overflow-y-auto">
              {workers.map((worker) => (
                <WorkerRow key={worker.id} worker={worker} />
              ))}
              {workers.length === 0 && (
                <li className="p-4 text-muted">
                  Agents run on the server. A worker runs those of one pool on another machine.
                </li>
              )}
            </ul>
          )}
        </Loaded>
      </div>
      {making && <NewWorkerDialog onClose={() => setMaking(false)} />}
    </Section>
  );
}

function WorkerRow({ worker }: { worker: Schemas["Worker"] }) {
  const [asking, setAsking] = useState(false);
  const params = { path: { workerId: worker.id } };
  const revoke = useAction(() => ok(api.DELETE("/api/instance/workers/{workerId}", { params })), {
    done: "The worker is revoked",
    onDone: () => setAsking(false),
  });
  return (
    <li className="flex items-center gap-3 px-4 py-2">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">{worker.name}</p>
        <p className="text-xs text-muted">
          Pool {worker.pool} · {STATUSES[worker.status]}
          {worker.machine && ` · ${worker.machine}`}
          {worker.status === "offline" && worker.lastSeenAt && (
            <>
              {" "}
              · Seen <Ago time={worker.lastSeenAt} />
            </>
          )}
        </p>
      </div>
      {(worker.status === "online" || worker.liveRuns > 0) && (
        <span className="shrink-0 tabular-nums">
          {worker.liveRuns} of {worker.maxRuns} running
        </span>
      )}
      {worker.status !== "revoked" && (
        <Button look="danger" aria-label={`Revoke ${worker.name}`} onClick={() => setAsking(true)}>
          Revoke
        </Button>
      )}
      {asking && (
        <Confirm
          title={`Revoke “${worker.name}”?`}
          action="Revoke the worker"
          busy={revoke.isPending}
          onConfirm={() => revoke.mutate()}
          onClose={() => setAsking(false)}
        >
          Its runs are interrupted, and their work goes on at another worker of the pool.
        </Confirm>
      )}
    </li>
  );
}

function NewWorkerDialog({ onClose }: { onClose: () => void }) {
  const [pool, setPool] = useState("");
  async function make(values: Values) {
    const made = await ok(
      api.POST("/api/instance/workers", { body: { name: values.text("name"), pool: values.text("pool") } }),
    );
    setPool(made.pool);
    return made.token;
  }
  const command = (token: string) => (
    <>
      <p>On its machine, run:</p>
      <Copyable
        label="command"
        text={`HEADCOUNT_WORKER_TOKEN=${token} headcount worker --pool ${pool} --url ${location.origin}`}
      />
    </>
  );
  return (
    <ShownOnceDialog title="New worker" action="Make token" noun="token" make={make} more={command} onClose={onClose}>
      <Field label="Name">
        <input name="name" className="control" required maxLength={200} autoComplete="off" />
      </Field>
      <Field label="Pool" hint="Lower-case letters, digits, - and _. It takes the runs of agents in this pool.">
        <input name="pool" className="control" required autoComplete="off" {...POOL_NAME} />
      </Field>
    </ShownOnceDialog>
  );
}
