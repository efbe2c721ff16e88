import { createContext, use } from "react";
import type { Company } from "./types";

export const CompanyContext = createContext<Company | null>(null);

export function useCompany(): Company {
  const company = use(CompanyContext);
  if (!company) throw new Error("This component belongs inside a company's pages.");
  return company;
}
