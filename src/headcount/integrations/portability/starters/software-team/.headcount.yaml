schema: headcount/v1
agents:
  lead: {role: cto, budgetMonthlyCents: 3000}
  engineer: {role: engineer, budgetMonthlyCents: 6000}
  reviewer: {role: qa, budgetMonthlyCents: 2000}
projects:
  product:
    status: in_progress
    workspaces:
      main: {}
    executionPolicy:
      stages:
        - {type: review, participants: [reviewer]}
