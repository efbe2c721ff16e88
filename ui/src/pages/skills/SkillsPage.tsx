import { Page } from "@/design/Page";

export default function SkillsPage() {
  return <Page title="Skills">{null}</Page>;
}
