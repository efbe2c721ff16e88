import { BudgetInput, CountInput } from "@/design/Form";
import { isMoney, type Metric } from "./amounts";

const MOST = 1e12;

type Props = {
  metric: Metric;
  /** These two are in the wire's unit. */
  start?: number;
  least?: number;
  autoFocus?: boolean;
};

/** Dollars, tokens or runs. Read it back with `amountIn`. */
export function AmountInput({ metric, start, least = 1, ...rest }: Props) {
  const shared = { name: "amount", required: true, placeholder: "", ...rest };
  return isMoney(metric) ? (
    <BudgetInput {...shared} cents={start} min={least / 100} />
  ) : (
    <CountInput {...shared} defaultValue={start} min={least} max={MOST} />
  );
}
