import { useQuery } from "@tanstack/react-query";
import { Navigate } from "@tanstack/react-router";
import { Loaded } from "@/design/States";
import { WIZARD_PATH } from "@/lib/paths";
import { ACCOUNT } from "../account/queries";
import { SignOutButton } from "../account/SignOutButton";
import { Doorway } from "./Doorway";

/** An owner of the server starts a company. Anyone else must be invited to one. */
export default function NoCompanyPage() {
  const query = useQuery(ACCOUNT);
  return (
    <Loaded query={query}>
      {(account) =>
        account.isInstanceOwner ? (
          <Navigate to={WIZARD_PATH} replace />
        ) : (
          <Doorway
            title="You belong to no company"
            about={`You are signed in as ${account.email}. Ask for an invitation.`}
          >
            <div className="text-center">
              <SignOutButton />
            </div>
          </Doorway>
        )
      }
    </Loaded>
  );
}
