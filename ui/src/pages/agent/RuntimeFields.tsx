import { useState, type ReactNode } from "react";
import type { Agent } from "@/api/types";
import { Options } from "@/design/Options";
import type { Adapter, Config } from "./adapters";
import { ConfigFields } from "./ConfigFields";

export type Runtime = ReturnType<typeof useRuntime>;

/** The runtime being chosen and set up. Looking at another one loses nothing that was typed for this one. */
export function useRuntime(installed: Adapter[], agent?: Agent, suggested?: string) {
  const [type, setType] = useState(agent?.adapterType);
  const [configs, setConfigs] = useState<Record<string, Config>>(
    agent ? { [agent.adapterType]: agent.adapterConfig } : {},
  );
  // An agent whose adapter was uninstalled keeps it, and its settings, until another is chosen.
  const isKnown = !agent || installed.some((each) => each.type === agent.adapterType);
  const adapters = isKnown ? installed : [...installed, uninstalled(agent.adapterType, installed[0]!)];
  const adapter = adapters.find((each) => each.type === (type ?? suggested)) ?? adapters[0]!;
  const config = configs[adapter.type] ?? {};
  return {
    adapters,
    adapter,
    config,
    choose(next: string) {
      // These two mean the same to every adapter.
      setConfigs({ ...configs, [next]: { ...configs[next], cwd: config.cwd, env: config.env } });
      setType(next);
    },
    configure(next: Config) {
      setConfigs({ ...configs, [adapter.type]: next });
      setType(adapter.type);
    },
  };
}

function uninstalled(type: string, like: Adapter): Adapter {
  return { ...like, type, label: `${type} (not installed)`, configSchema: {}, caveat: "" };
}

type Props = { runtime: Runtime; /** Shown under each runtime's name. */ note?: (adapter: Adapter) => ReactNode };

export function RuntimeFields({ runtime, note }: Props) {
  return (
    <>
      <Options
        legend="Runtime"
        options={runtime.adapters.map((each) => ({ value: each.type, label: each.label, note: note?.(each) }))}
        value={runtime.adapter.type}
        onChange={runtime.choose}
      />
      <ConfigFields
        key={runtime.adapter.type}
        adapter={runtime.adapter}
        config={runtime.config}
        onChange={runtime.configure}
      />
    </>
  );
}
