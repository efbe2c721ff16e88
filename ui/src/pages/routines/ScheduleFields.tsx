import { useState } from "react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Field, Select } from "@/design/Form";
import { useSettled } from "@/lib/debounce";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { NextTimes } from "./marks";
import type { Trigger } from "./queries";

const PRESETS = [
  { value: "0 * * * *", label: "Every hour" },
  { value: "0 9 * * *", label: "Every morning" },
  { value: "0 0 * * *", label: "Every midnight" },
  { value: "0 9 * * 1-5", label: "Every weekday" },
  { value: "0 9 * * 1", label: "Every Monday" },
  { value: "0 9 1 * *", label: "Every month" },
];

/** The fields `cronExpression` and `timezone`, with what they mean as they are typed. */
export function ScheduleFields({ trigger }: { trigger?: Trigger }) {
  const [cron, setCron] = useState(trigger?.cronExpression ?? "0 9 * * 1-5");
  const [zone, setZone] = useState(trigger?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone);
  const query = { cronExpression: useSettled(cron.trim()), timezone: useSettled(zone) };
  const isWhole = query.cronExpression.split(/\s+/).length >= 5;
  const preview = useLiveQuery(
    ["schedule-preview", query],
    () => ok(api.GET("/api/schedule-preview", { params: { query } })),
    { on: ["routine"], enabled: isWhole, keepPrevious: true },
  );
  const zones = [...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-3">
        <Field label="How often">
          <Select
            none="Custom"
            choices={PRESETS}
            value={PRESETS.some(({ value }) => value === cron) ? cron : ""}
            onChange={({ target }) => setCron(target.value)}
          />
        </Field>
        <Field label="Cron expression">
          <input
            name="cronExpression"
            className="control font-mono"
            required
            maxLength={200}
            value={cron}
            onChange={({ target }) => setCron(target.value)}
            {...VERBATIM}
          />
        </Field>
        <Field label="Time zone">
          <Select
            name="timezone"
            choices={zones.map((value) => ({ value, label: value }))}
            value={zone}
            onChange={({ target }) => setZone(target.value)}
          />
        </Field>
      </div>
      <div role="status" className="min-h-30 rounded-md border bg-sunken px-3 py-2">
        {!isWhole ? (
          <p className="text-muted">Five fields: minute, hour, day of the month, month and day of the week.</p>
        ) : preview.error ? (
          <p className="wrap-anywhere text-bad">{preview.error.message.replace(/^\w+: /, "")}</p>
        ) : (
          preview.data && (
            <>
              <p className="font-medium">{preview.data.inWords}</p>
              <NextTimes schedule={preview.data} />
            </>
          )
        )}
      </div>
    </>
  );
}
