import { Download } from "lucide-react";
import { useCompany } from "@/api/company";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Menu, MenuDivider, MenuItem } from "@/design/Menu";
import type { ActivityFilter } from "./useActivity";

const FORMATS = Object.entries({ csv: "CSV", jsonl: "JSON Lines" });

function download(scope: string, query: Record<string, string | undefined>) {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  const href = `/api/${scope}/activity/export?${new URLSearchParams(given)}`;
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

/** All that matches the filters, and not only what the page has loaded. */
export function ExportMenu({ filter }: { filter: ActivityFilter }) {
  const scope = `companies/${useCompany().id}`;
  const trigger = (
    <Button look="quiet" icon={Download}>
      Export
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {FORMATS.map(([format, label]) => (
        <MenuItem key={format} onSelect={() => download(scope, { ...filter, format })}>
          {label}
        </MenuItem>
      ))}
      <Only least="instance_owner">
        <MenuDivider />
        {FORMATS.map(([format, label]) => (
          <MenuItem key={format} onSelect={() => download("instance", { format })}>
            The server's own log, as {label}
          </MenuItem>
        ))}
      </Only>
    </Menu>
  );
}
