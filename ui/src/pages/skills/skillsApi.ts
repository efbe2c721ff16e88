import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Skill = Schemas["Skill"];
export type SkillDetail = Schemas["SkillDetail"];
export type SkillFile = Schemas["SkillFile"];
export type SkillImport = Schemas["SkillImport"];

export const ENTRY = "SKILL.md";

export function useSkills() {
  return useLiveQuery(
    ["skills"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/skills", { params: { path, query } }))),
    { on: ["skill", "agent"] },
  );
}

export function useSkill(skillId: string) {
  return useLiveQuery(
    ["skill", skillId],
    (path) => ok(api.GET("/api/companies/{companyId}/skills/{skillId}", { params: { path: { ...path, skillId } } })),
    { on: ["skill", "agent"] },
  );
}

function pathTo(skill: Skill) {
  return { companyId: skill.companyId, skillId: skill.id };
}

export function readFile(skill: Skill, path: string) {
  const params = { path: pathTo(skill), query: { path } };
  return ok(api.GET("/api/companies/{companyId}/skills/{skillId}/files", { params }));
}

export function useSkillFile(skill: Skill, path: string) {
  return useLiveQuery(["skill-file", skill.id, path], () => readFile(skill, path), { on: ["skill"] });
}

export function changeFiles(skill: Skill, ...files: Schemas["FileChange"][]) {
  const request = { params: { path: pathTo(skill) }, body: { files } };
  return ok(api.PATCH("/api/companies/{companyId}/skills/{skillId}/files", request));
}

export function deleteSkill(skill: Skill) {
  return ok(api.DELETE("/api/companies/{companyId}/skills/{skillId}", { params: { path: pathTo(skill) } }));
}

export function importFromSource(companyId: string, body: Schemas["SkillSource"]) {
  return ok(api.POST("/api/companies/{companyId}/skills/import", { params: { path: { companyId } }, body }));
}

export function importFromFolder(companyId: string, files: File[], overwrite: boolean) {
  const form = new FormData();
  for (const file of files) form.append("file", file, file.webkitRelativePath);
  const params = { path: { companyId }, query: { overwrite } };
  return ok(api.POST("/api/companies/{companyId}/skills/upload", { params, body: form as never }));
}

export function syncSkills(agentId: string, mode: "add" | "remove", skillId: string) {
  const request = { params: { path: { agentId } }, body: { mode, desiredSkills: [skillId] } };
  return ok(api.POST("/api/agents/{agentId}/skills/sync", request));
}
