import { Page } from "@/design/Page";

export default function SkillPage() {
  return <Page title="Skill">{null}</Page>;
}
