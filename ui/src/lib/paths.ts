import { useCompany } from "@/api/company";
import type { Company } from "@/api/types";

export function pathsOf(company: Pick<Company, "issuePrefix">) {
  const root = `/${company.issuePrefix}`;
  return {
    home: root,
    inbox: `${root}/inbox`,
    tasks: `${root}/tasks`,
    /** By identifier or by id. */
    task: (reference: string) => `${root}/tasks/${reference}`,
    org: `${root}/org`,
    agent: (id: string) => `${root}/agents/${id}`,
    run: (id: string) => `${root}/runs/${id}`,
    approvals: `${root}/approvals`,
    approval: (id: string) => `${root}/approvals/${id}`,
    goals: `${root}/goals`,
    projects: `${root}/projects`,
    routines: `${root}/routines`,
    routine: (id: string) => `${root}/routines/${id}`,
    notifications: `${root}/notifications`,
    skills: `${root}/skills`,
    skill: (id: string) => `${root}/skills/${id}`,
    plugins: `${root}/plugins`,
    plugin: (id: string) => `${root}/plugins/${id}`,
    tools: `${root}/tools`,
    toolServer: (id: string) => `${root}/tools/${id}`,
    secrets: `${root}/secrets`,
    search: `${root}/search`,
    costs: `${root}/costs`,
    budgets: `${root}/budgets`,
    models: `${root}/models`,
    activity: `${root}/activity`,
    people: `${root}/people`,
    account: `${root}/account`,
    settings: `${root}/settings`,
    setUp: `${root}/set-up`,
  };
}

// With a hyphen, which no company's prefix has.
export const WIZARD_PATH = "/new-company";
export const IMPORT_PATH = "/import-package";

export function usePaths() {
  return pathsOf(useCompany());
}
