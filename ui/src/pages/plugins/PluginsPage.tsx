import { Link } from "@tanstack/react-router";
import { Plus, Puzzle } from "lucide-react";
import { useState } from "react";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { InstallDialog } from "./InstallDialog";
import { PluginStatus } from "./PluginStatus";
import { usePlugins } from "./queries";

export default function PluginsPage() {
  const plugins = usePlugins();
  const paths = usePaths();
  const [installing, setInstalling] = useState(false);
  const install = (
    <Only least="instance_owner">
      <Button look="primary" icon={Plus} onClick={() => setInstalling(true)}>
        Install a plugin
      </Button>
    </Only>
  );
  return (
    <Page title="Plugins" actions={install}>
      <div className="card">
        <Loaded query={plugins}>
          {(all) =>
            all.length ? (
              <ul className="divide-y">
                {all.map((plugin) => (
                  <li key={plugin.id}>
                    <Link to={paths.plugin(plugin.id)} className="row py-2 hover:bg-hover">
                      <span className="min-w-0 flex-1">
                        <span className="block truncate font-medium">
                          {plugin.name} <span className="font-normal text-muted">{plugin.manifest.version}</span>
                        </span>
                        <span className="block truncate text-xs text-muted">{plugin.manifest.description}</span>
                      </span>
                      <PluginStatus plugin={plugin} />
                    </Link>
                  </li>
                ))}
              </ul>
            ) : (
              <Empty icon={Puzzle} title="There are no plugins yet">
                A plugin can follow what happens here, run jobs, and give agents tools. An owner of the server installs
                it, and grants what it may do.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {installing && <InstallDialog onClose={() => setInstalling(false)} />}
    </Page>
  );
}
