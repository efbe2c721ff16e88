/** Each step can be sent any number of times. Its key makes one thing, which a later sending brings up to date. */

import { cache, COMPANIES_KEY } from "@/api/cache";
import { api, ok } from "@/api/client";
import type { Agent, Company, Schemas } from "@/api/types";
import { updateAgent } from "@/pages/agent/agentApi";
import { nameOf, renamingFields, whereabouts } from "@/pages/workspace/source";

const isRepeat = (reply: object) => "deduplicated" in reply;

/** A company's pages exist only once the list has it. */
async function listed(company: Company) {
  await cache.cancelQueries({ queryKey: COMPANIES_KEY });
  cache.setQueryData<Company[]>(COMPANIES_KEY, (all = []) =>
    all.some(({ id }) => id === company.id) ? all : [...all, company],
  );
  return company;
}

export async function saveCompany(idempotencyKey: string, name: string, goalTitle: string) {
  let company = await ok(api.POST("/api/companies", { body: { name, idempotencyKey } }));
  const params = { path: { companyId: company.id } };
  if (isRepeat(company)) company = await ok(api.PATCH("/api/companies/{companyId}", { params, body: { name } }));
  const body = { title: goalTitle, level: "company", status: "active", idempotencyKey } as const;
  const goal = await ok(api.POST("/api/companies/{companyId}/goals", { params, body }));
  if (isRepeat(goal)) {
    await ok(api.PATCH("/api/goals/{goalId}", { params: { path: { goalId: goal.id } }, body: { title: goalTitle } }));
  }
  return listed(company);
}

type AgentFields = Pick<Schemas["NewAgent"], "name" | "role" | "adapterType" | "adapterConfig" | "budgetMonthlyCents">;

export async function saveAgent(idempotencyKey: string, companyId: string, fields: AgentFields) {
  const body = { ...fields, idempotencyKey };
  const agent = await ok(api.POST("/api/companies/{companyId}/agents", { params: { path: { companyId } }, body }));
  if (!isRepeat(agent)) return agent;
  // The role decides this only when an agent is made.
  const isCeo = fields.role === "ceo";
  const permissions = { canCreateAgents: isCeo, canCreateSkills: isCeo, canManageRoutines: isCeo };
  return updateAgent(agent.id, { ...fields, permissions, replaceAdapterConfig: true });
}

/** A project that works in a folder or at a git address, and is named for it. */
export async function saveProject(idempotencyKey: string, companyId: string, source: string) {
  const [name, workspace] = [nameOf(source), whereabouts(source)];
  const body = { name, workspace, status: "in_progress", idempotencyKey } as const;
  const create = api.POST("/api/companies/{companyId}/projects", { params: { path: { companyId } }, body });
  const project = await ok(create).catch(renamingFields({ cwd: "Code", repoUrl: "Code" }));
  if (!isRepeat(project) || !project.primaryWorkspace) return project;
  const params = { path: { projectId: project.id, workspaceId: project.primaryWorkspace.id } };
  await ok(api.PATCH("/api/projects/{projectId}/workspaces/{workspaceId}", { params, body: { ...workspace, name } }));
  return ok(api.PATCH("/api/projects/{projectId}", { params, body: { name } }));
}

type TaskFields = Pick<Schemas["NewIssue"], "title" | "description" | "projectId">;

export async function startTask(idempotencyKey: string, agent: Agent, fields: TaskFields) {
  const body = { ...fields, assigneeAgentId: agent.id, idempotencyKey };
  const params = { path: { companyId: agent.companyId } };
  const task = await ok(api.POST("/api/companies/{companyId}/issues", { params, body }));
  const runs = await ok(api.GET("/api/issues/{issueId}/runs", { params: { path: { issueId: task.id } } }));
  return { task, run: runs.at(-1) };
}

export async function startSample() {
  return listed(await ok(api.POST("/api/sample-company", { body: { idempotencyKey: "sample" } })));
}
