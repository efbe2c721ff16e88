import { Page } from "@/design/Page";

export default function SecretsPage() {
  return <Page title="Secrets">{null}</Page>;
}
