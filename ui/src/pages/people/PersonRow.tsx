import { Ellipsis, KeyRound, Server, UserMinus } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { BOARD_USER, shownName, type Person } from "@/api/people";
import { useMay } from "@/api/rights";
import { IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Select } from "@/design/Form";
import { Avatar } from "@/design/Marks";
import { Menu, MenuItem } from "@/design/Menu";
import { ShownOnceDialog } from "@/design/ShownOnceDialog";
import { words } from "@/lib/words";
import { addressOf, ROLES, useRoleChoices, type Role } from "./roles";

export function PersonRow({ person, role }: { person: Person; role: Role }) {
  const company = useCompany();
  const ownsServer = useMay()("instance_owner");
  const choices = useRoleChoices();
  const [asking, setAsking] = useState<Exclude<Role, "member"> | "remove" | "server" | "reset">();
  const close = () => setAsking(undefined);

  const name = shownName(person.name);
  const inCompany = { path: { companyId: company.id, userId: person.id } };
  const onServer = { path: { userId: person.id } };
  const change = useAction(
    (role: Role) => ok(api.PATCH("/api/companies/{companyId}/people/{userId}", { params: inCompany, body: { role } })),
    { done: "Role changed", onDone: close },
  );
  const remove = useAction(() => ok(api.DELETE("/api/companies/{companyId}/people/{userId}", { params: inCompany })), {
    done: `Removed ${name}`,
    onDone: close,
  });
  const setOwner = useAction(
    (isInstanceOwner: boolean) =>
      ok(api.PATCH("/api/instance/people/{userId}", { params: onServer, body: { isInstanceOwner } })),
    { onDone: close },
  );
  const reset = async () =>
    addressOf(await ok(api.POST("/api/instance/people/{userId}/password-reset", { params: onServer })));

  const isManaged = !person.isInstanceOwner && choices.some((choice) => choice.value === role);
  const hasMenu = isManaged || (ownsServer && person.email);
  return (
    <li className="row">
      <Avatar name={name} size={28} />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{name}</p>
        <p className="truncate text-xs text-muted">{person.email ?? "Signs in from the server's machine"}</p>
      </div>
      {isManaged ? (
        <Select
          aria-label={`Role of ${name}`}
          className="w-28!"
          choices={choices}
          value={role}
          onChange={({ target }) =>
            target.value === "member" ? change.mutate("member") : setAsking(target.value as Exclude<Role, "member">)
          }
        />
      ) : (
        <span className="shrink-0 text-muted">{person.isInstanceOwner ? "Server owner" : words(role)}</span>
      )}
      {hasMenu && (
        <Menu trigger={<IconButton label={`More for ${name}`} icon={Ellipsis} />}>
          {ownsServer && (
            <MenuItem icon={KeyRound} onSelect={() => setAsking("reset")}>
              Reset password…
            </MenuItem>
          )}
          {ownsServer && person.id !== BOARD_USER && (
            <MenuItem
              icon={Server}
              onSelect={() => (person.isInstanceOwner ? setOwner.mutate(false) : setAsking("server"))}
            >
              {person.isInstanceOwner ? "End ownership of the server" : "Make a server owner…"}
            </MenuItem>
          )}
          {isManaged && (
            <MenuItem icon={UserMinus} onSelect={() => setAsking("remove")}>
              Remove…
            </MenuItem>
          )}
        </Menu>
      )}
      {(asking === "viewer" || asking === "admin" || asking === "owner") && (
        <Confirm
          title={`Make ${name} ${ROLES[asking].noun}?`}
          action={`Make ${ROLES[asking].noun}`}
          busy={change.isPending}
          onConfirm={() => change.mutate(asking)}
          onClose={close}
        >
          {asking === "viewer" ? "A viewer changes nothing, so their open tasks are unassigned." : ROLES[asking].about}
        </Confirm>
      )}
      {asking === "remove" && (
        <Confirm
          title={`Remove ${name}?`}
          action="Remove"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        >
          They lose {company.name} at once, and their open tasks are unassigned. What they did stays on record.
        </Confirm>
      )}
      {asking === "server" && (
        <Confirm
          title={`Make ${name} a server owner?`}
          action="Make a server owner"
          busy={setOwner.isPending}
          onConfirm={() => setOwner.mutate(true)}
          onClose={close}
        >
          They will own every company here, and can run any command on the server's machine.
        </Confirm>
      )}
      {asking === "reset" && (
        <ShownOnceDialog
          title={`Reset the password of ${name}`}
          action="Make link"
          noun="link"
          make={reset}
          onClose={close}
        >
          <p className="text-muted">
            The link works once, within an hour. Using it ends their sessions and revokes their keys.
          </p>
        </ShownOnceDialog>
      )}
    </li>
  );
}
