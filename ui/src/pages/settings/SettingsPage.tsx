import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useAttention } from "@/api/queries";
import { Only, useMay } from "@/api/rights";
import type { Company, Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { BudgetInput, CountInput, Field, Form } from "@/design/Form";
import { Page, Section, ViewSwitch } from "@/design/Page";
import { UntilTouched } from "@/design/UntilTouched";
import { PauseMenu, ResumeButton, StopNowButton, type Scope } from "@/domain/Brakes";
import { editsTo } from "@/lib/edits";
import { dollars } from "@/lib/format";
import { currentTheme, setTheme, THEMES } from "@/lib/theme";
import { words } from "@/lib/words";
import { SignOutButton } from "../account/SignOutButton";
import { MasterKey } from "../secrets/InstanceDetails";
import { ApprovalSettings } from "./ApprovalSettings";
import { Backups } from "./Backups";
import { CompanyData } from "./CompanyData";
import { Confinement } from "./Confinement";
import { LabelSettings } from "./LabelSettings";
import { Observability } from "./Observability";
import { Setting } from "./Setting";
import { Workers } from "./Workers";

export default function SettingsPage() {
  const company = useCompany();
  const may = useMay();
  return (
    <Page title="Settings">
      <div className="mx-auto max-w-2xl space-y-7">
        <Only least="admin">
          <Confinement />
        </Only>
        <Section title="Company">
          <fieldset disabled={!may("admin")} className="card min-w-0 p-4">
            <UntilTouched version={[company.updatedAt, company.budgetMonthlyCents].join()}>
              <CompanyForm />
            </UntilTouched>
          </fieldset>
        </Section>
        <Section title="Approvals">
          <fieldset disabled={!may("admin")} className="card min-w-0 p-4">
            <UntilTouched version={company.updatedAt}>
              <ApprovalSettings />
            </UntilTouched>
          </fieldset>
        </Section>
        <Only least="admin">
          <Section title="Work">
            <WorkSwitches />
          </Section>
        </Only>
        <Only least="member">
          <LabelSettings />
        </Only>
        <Only least="admin">
          <CompanyData />
        </Only>
        <Only least="instance_owner">
          <Workers />
          <Backups />
          <MasterKey />
          <Observability />
        </Only>
        <Section title="This browser">
          <BrowserSettings />
        </Section>
      </div>
    </Page>
  );
}

function useCompanyChange(options: { inline?: boolean; done?: string; onDone?: (saved: Company) => void }) {
  const path = { companyId: useCompany().id };
  return useAction(
    (body: Schemas["CompanyPatch"]) => ok(api.PATCH("/api/companies/{companyId}", { params: { path }, body })),
    options,
  );
}

function CompanyForm() {
  const current = useCompany();
  // As it was when the fields were filled in.
  const [company, setCompany] = useState(current);
  const save = useCompanyChange({ inline: true, done: "Saved", onDone: setCompany });
  const budgetHint = `${dollars(current.spentMonthlyMicros)} is spent this month. You are warned at 80%, and all work stops at 100%.`;
  return (
    <Form
      guarded
      onSubmit={(values) =>
        save.mutate(
          editsTo(company, {
            name: values.text("name"),
            description: values.optional("description"),
            budgetMonthlyCents: values.cents("budget"),
            maxConcurrentRuns: values.count("atOnce"),
            maxRunsWithoutProgress: values.count("withoutProgress")!,
            runAllowance: values.count("allowance")!,
          }),
        )
      }
      error={save.error}
      buttons={
        <Button type="submit" look="primary" busy={save.isPending}>
          Save
        </Button>
      }
    >
      <Field label="Name" hint={`Its tasks are numbered ${company.issuePrefix}-1, ${company.issuePrefix}-2 and so on.`}>
        <input
          key={company.name}
          name="name"
          className="control"
          required
          maxLength={200}
          defaultValue={company.name}
        />
      </Field>
      <Field label="Description" hint="Agents take this as their mission until the company has a goal.">
        <textarea
          key={company.description}
          name="description"
          className="control"
          rows={3}
          maxLength={100_000}
          defaultValue={company.description ?? ""}
        />
      </Field>
      <Field label="Budget, in dollars a month" hint={budgetHint}>
        <BudgetInput key={company.budgetMonthlyCents} name="budget" cents={company.budgetMonthlyCents} />
      </Field>
      <div key={company.updatedAt} className="grid gap-4 sm:grid-cols-3">
        <Field label="Most runs at once" hint="Across all of its agents.">
          <CountInput name="atOnce" placeholder="No limit" defaultValue={company.maxConcurrentRuns ?? ""} />
        </Field>
        <Field label="Runs without progress" hint="After this many in a row, a task is held and you are asked.">
          <CountInput name="withoutProgress" required defaultValue={company.maxRunsWithoutProgress} />
        </Field>
        <Field label="Run allowance" hint="How many runs may follow from one assignment before you are asked.">
          <CountInput name="allowance" required defaultValue={company.runAllowance} />
        </Field>
      </div>
    </Form>
  );
}

function Brake({ scope, name, paused }: { scope: Scope; name: string; paused: boolean }) {
  if (paused) {
    return (
      <Setting title={`Paused: ${name}`} about="No runs start. Work that was stopped goes on when you resume.">
        <StopNowButton scope={scope} />
        <ResumeButton scope={scope} name={name} />
      </Setting>
    );
  }
  return (
    <Setting title={`Pause ${name}`} about="No runs start until you resume. Those under way finish, or stop now.">
      <PauseMenu scope={scope} trigger={<Button aria-label={`Pause ${name}`}>Pause…</Button>} />
    </Setting>
  );
}

function WorkSwitches() {
  const company = useCompany();
  const [archiving, setArchiving] = useState(false);
  const change = useCompanyChange({ onDone: () => setArchiving(false) });
  const instanceIsPaused = Boolean(useAttention().data?.instancePausedAt);
  if (company.status === "archived") {
    return (
      <div className="card">
        <Setting title="Archived" about="Restoring it resumes the work that was stopped.">
          <Button busy={change.isPending} onClick={() => change.mutate({ status: "active" })}>
            Restore
          </Button>
        </Setting>
      </div>
    );
  }
  return (
    <div className="card divide-y">
      <Brake scope={{ companyId: company.id }} name="this company" paused={company.pauseReason === "manual"} />
      <Only least="instance_owner">
        <Brake scope="instance" name="all companies" paused={instanceIsPaused} />
      </Only>
      <Setting title="Archive" about="Stops every run now and keeps all records. You can restore it.">
        <Button look="danger" onClick={() => setArchiving(true)}>
          Archive
        </Button>
      </Setting>
      {archiving && (
        <Confirm
          title={`Archive ${company.name}?`}
          action="Archive company"
          busy={change.isPending}
          onConfirm={() => change.mutate({ status: "archived" })}
          onClose={() => setArchiving(false)}
        >
          Its running agents are stopped at once.
        </Confirm>
      )}
    </div>
  );
}

function BrowserSettings() {
  const [theme, showTheme] = useState(currentTheme);
  return (
    <div className="card divide-y">
      <Setting title="Theme" about="System follows your device.">
        <ViewSwitch
          label="Theme"
          value={theme}
          choices={THEMES.map((value) => ({ value, label: words(value) }))}
          onChange={(chosen) => {
            setTheme(chosen);
            showTheme(chosen);
          }}
        />
      </Setting>
      <Setting title="Sign out" about="To sign in again, use your password or run headcount open.">
        <SignOutButton />
      </Setting>
    </div>
  );
}
