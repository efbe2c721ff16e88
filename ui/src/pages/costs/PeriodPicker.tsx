import { Select } from "@/design/Form";
import { CHOSEN_DAYS, nameOfDays, PERIODS, type Period } from "./periods";

export function PeriodPicker({ period, onChange }: { period: Period; onChange: (name: string) => void }) {
  const [first, last] = [period.days[0]!, period.days.at(-1)!];
  const change = (name: string | undefined) => name && onChange(name);
  return (
    <>
      <Select
        aria-label="Period"
        className="w-auto!"
        choices={[...PERIODS, { value: CHOSEN_DAYS, label: "Other days" }]}
        value={period.name}
        onChange={({ target }) => change(target.value === CHOSEN_DAYS ? nameOfDays(first, last) : target.value)}
      />
      {period.name === CHOSEN_DAYS && (
        <div className="flex gap-2">
          <Day label="First day" day={first} onChange={(day) => change(nameOfDays(day, last))} />
          <Day label="Last day" day={last} onChange={(day) => change(nameOfDays(first, day))} />
        </div>
      )}
    </>
  );
}

/** A date that is half typed, or makes no period, is left in the box until it loses the focus. */
function Day({ label, day, onChange }: { label: string; day: string; onChange: (day: string) => void }) {
  return (
    <input
      ref={(input) => {
        if (input && input !== document.activeElement) input.value = day;
      }}
      aria-label={label}
      title="In UTC, and at most five years in all"
      type="date"
      className="control w-auto!"
      onChange={({ target }) => onChange(target.value)}
      onBlur={({ target }) => (target.value = day)}
    />
  );
}
