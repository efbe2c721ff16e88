import { Cpu, Plus } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only, useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Badge, TEXT_TONES } from "@/design/Marks";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { WithCode } from "@/domain/WithCode";
import { counted, rate } from "@/lib/format";
import AccountDialog from "./AccountDialog";
import { PriceDialog, RATES } from "./PriceDialog";
import { about, PROVIDERS, useAccounts, usePrices, type Account, type Price } from "./queries";

const CHECK_TONES = { info: TEXT_TONES.good, warn: TEXT_TONES.warn, error: TEXT_TONES.bad };

export default function ModelsPage() {
  return (
    <Page title="Models">
      <Accounts />
      <Prices />
    </Page>
  );
}

function Accounts() {
  const accounts = useAccounts();
  const [editing, setEditing] = useState<{ account?: Account }>();
  const create = (
    <Only least="admin">
      <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
        New account
      </Button>
    </Only>
  );
  return (
    <Section title="Model accounts" aside={create}>
      <div className="card">
        <Loaded query={accounts}>
          {(all) =>
            all.length ? (
              <ul className="divide-y">
                {all.map((account) => (
                  <AccountRow key={account.id} account={account} onEdit={() => setEditing({ account })} />
                ))}
              </ul>
            ) : (
              <Empty icon={Cpu} title="There are no model accounts yet">
                Add a provider's key here, then choose the account in an agent's settings. Its model calls then go
                through the gateway, where a budget is a ceiling.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {editing && <AccountDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

function AccountRow({ account, onEdit }: { account: Account; onEdit: () => void }) {
  const mayEdit = useMay()("admin");
  const { name, secretId, secretName, agentCount } = account;
  const settings = [account.baseUrl, secretId].join();
  const test = useAction(async () => ({
    settings,
    ...(await ok(api.POST("/api/model-accounts/{modelAccountId}/test", about(account)))),
  }));
  const check = test.data?.settings === settings && test.data;
  const facts = [PROVIDERS[account.provider], account.baseUrl, secretId ? secretName : "No key"];
  return (
    <li className="px-3 py-2">
      <div className="flex items-center gap-3">
        <button type="button" disabled={!mayEdit} className="legible group min-w-0 flex-1 text-left" onClick={onEdit}>
          <span className="block truncate font-medium group-hover:underline">{name}</span>
          <span className="line-clamp-2 text-xs wrap-anywhere text-muted">{facts.filter(Boolean).join(" · ")}</span>
        </button>
        {secretId && !secretName && <Badge tone="bad">Key deleted</Badge>}
        <span className="shrink-0 text-xs text-muted">{agentCount ? counted(agentCount, "agent") : "Not used"}</span>
        <Only least="admin">
          <Button aria-label={`Test ${name}`} busy={test.isPending} onClick={() => test.mutate()}>
            Test
          </Button>
        </Only>
      </div>
      <p role="status" className="mt-1 text-xs wrap-anywhere empty:mt-0">
        {check && (
          <span className={CHECK_TONES[check.level]}>
            <WithCode text={`${check.message} ${check.hint ?? ""}`} />
          </span>
        )}
      </p>
    </li>
  );
}

function Prices() {
  const mayEdit = useMay()("admin");
  const prices = usePrices();
  const [editing, setEditing] = useState<{ price?: Price }>();
  const create = mayEdit && (
    <Button icon={Plus} onClick={() => setEditing({})}>
      Set a price
    </Button>
  );
  return (
    <Section title="Prices" aside={create}>
      <p className="mb-2 text-muted">
        Dollars for a million tokens. These replace the published prices. The gateway refuses a model with no price
        while a money budget can stop its agent, so give a local model one, even $0.
      </p>
      <Loaded query={prices}>
        {(all) => (
          <ul className="card divide-y empty:hidden">
            {all.map((price) => (
              <li key={price.id} className="row flex-wrap gap-y-1 py-2">
                <button
                  type="button"
                  disabled={!mayEdit}
                  className="legible group min-w-0 flex-1 basis-60 text-left"
                  onClick={() => setEditing({ price })}
                >
                  <span className="block truncate font-medium group-hover:underline">{price.model}</span>
                  <span className="block truncate text-xs text-muted">{price.provider ?? "Any provider"}</span>
                </button>
                <dl className="grid basis-88 grid-cols-4 tabular-nums max-sm:grow sm:text-right">
                  {RATES.map(([name, label]) => (
                    <div key={name}>
                      <dt className="text-xs text-muted">{label}</dt>
                      <dd>{rate(price[name])}</dd>
                    </div>
                  ))}
                </dl>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      {editing && <PriceDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}
