import { Link, useNavigate } from "@tanstack/react-router";
import { Check, ChevronsUpDown, CircleUser, Ellipsis, Plus, Search, SquarePen } from "lucide-react";
import { useCompany } from "@/api/company";
import { useAttention, useCompanies } from "@/api/queries";
import { Only } from "@/api/rights";
import { IconButton } from "@/design/Button";
import { Avatar, Key } from "@/design/Marks";
import { Menu, MenuDivider, MenuItem } from "@/design/Menu";
import { MODIFIER } from "@/lib/keys";
import { pathsOf, usePaths, WIZARD_PATH } from "@/lib/paths";
import { useOpen, usePlaces } from "./commands";

const IN_BOTTOM_BAR = 4;

function useInboxCount() {
  const count = useAttention().data?.inbox.length ?? 0;
  return count > 99 ? "99+" : count || null;
}

function CompanyItems() {
  const current = useCompany();
  const navigate = useNavigate();
  return (
    <>
      {useCompanies().data?.map((company) => (
        <MenuItem key={company.id} onSelect={() => void navigate({ to: pathsOf(company).home })}>
          <Avatar name={company.name} size={18} />
          <span className="flex-1 truncate">{company.name}</span>
          {company.status === "archived" && <span className="text-xs text-muted">Archived</span>}
          {company.id === current.id && <Check size={14} />}
        </MenuItem>
      ))}
      <Only least="instance_owner">
        <MenuItem icon={Plus} onSelect={() => void navigate({ to: WIZARD_PATH })}>
          New company
        </MenuItem>
      </Only>
      <MenuDivider />
      <MenuItem icon={CircleUser} onSelect={() => void navigate({ to: pathsOf(current).account })}>
        Your account
      </MenuItem>
    </>
  );
}

export function Sidebar() {
  const company = useCompany();
  const paths = usePaths();
  const open = useOpen();
  const places = usePlaces();
  const waiting = useInboxCount();
  const line = "flex h-7 w-full items-center gap-2 rounded-md px-2 font-medium hover:bg-hover";
  const switcher = (
    <button type="button" aria-label={`${company.name}: switch company`} className={`${line} min-w-0`}>
      <Avatar name={company.name} size={18} />
      <span className="truncate font-semibold">{company.name}</span>
      <ChevronsUpDown size={12} className="shrink-0 text-muted" />
    </button>
  );
  return (
    <nav aria-label="Company" className="hidden w-56 shrink-0 flex-col gap-0.5 overflow-y-auto p-3 pt-4 md:flex">
      <div className="mb-3 flex gap-1">
        <Menu trigger={switcher}>
          <CompanyItems />
        </Menu>
        <Only least="member">
          <IconButton label="New task (C)" icon={SquarePen} onClick={() => open({ kind: "new-task" })} />
        </Only>
      </div>
      <button type="button" className={`${line} mb-2 text-muted`} onClick={() => open({ kind: "palette" })}>
        <Search size={15} />
        <span className="flex-1 text-left">Search</span>
        <Key>{MODIFIER} K</Key>
      </button>
      {places.map(({ path, label, icon: Icon }) => (
        <Link
          key={path}
          to={paths[path]}
          activeOptions={{ exact: path === "home", includeSearch: false }}
          className={`${line} text-muted last:mt-auto aria-[current=page]:bg-line aria-[current=page]:text-ink`}
        >
          <Icon size={15} />
          <span className="flex-1">{label}</span>
          {path === "inbox" && waiting && <Count>{waiting}</Count>}
        </Link>
      ))}
    </nav>
  );
}

export function BottomBar() {
  const paths = usePaths();
  const open = useOpen();
  const navigate = useNavigate();
  const places = usePlaces();
  const waiting = useInboxCount();
  const tab = "relative flex h-14 flex-1 flex-col items-center justify-center gap-0.5 text-xs text-muted";
  const more = (
    <button type="button" className={tab}>
      <Ellipsis size={18} />
      More
    </button>
  );
  return (
    <nav aria-label="Company" className="flex shrink-0 border-t pb-[env(safe-area-inset-bottom)] md:hidden">
      {places.slice(0, IN_BOTTOM_BAR).map(({ path, label, icon: Icon }) => (
        <Link
          key={path}
          to={paths[path]}
          activeOptions={{ exact: path === "home", includeSearch: false }}
          className={`${tab} aria-[current=page]:text-accent`}
        >
          <Icon size={18} />
          {label}
          <span className="absolute top-1 left-1/2 ml-1.5">
            {path === "inbox" && waiting && <Count>{waiting}</Count>}
          </span>
        </Link>
      ))}
      <Menu trigger={more}>
        <Only least="member">
          <MenuItem icon={SquarePen} onSelect={() => open({ kind: "new-task" })}>
            New task
          </MenuItem>
        </Only>
        <MenuItem icon={Search} onSelect={() => open({ kind: "palette" })}>
          Search
        </MenuItem>
        <MenuDivider />
        {places.slice(IN_BOTTOM_BAR).map(({ path, label, icon }) => (
          <MenuItem key={path} icon={icon} onSelect={() => void navigate({ to: paths[path] })}>
            {label}
          </MenuItem>
        ))}
        <MenuDivider />
        <CompanyItems />
      </Menu>
    </nav>
  );
}

function Count({ children }: { children: string | number }) {
  return (
    <span className="block min-w-4.5 rounded-full bg-solid px-1 text-center text-xs leading-4.5 text-white">
      {children}
    </span>
  );
}
