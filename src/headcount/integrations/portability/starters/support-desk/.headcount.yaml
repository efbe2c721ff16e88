schema: headcount/v1
agents:
  dispatcher: {role: pm, budgetMonthlyCents: 2000}
  writer: {role: general, budgetMonthlyCents: 2000}
  investigator: {role: engineer, budgetMonthlyCents: 3000}
projects:
  tickets:
    status: in_progress
    executionPolicy:
      stages:
        - type: approval
routines:
  new-ticket:
    concurrencyPolicy: always_enqueue
    triggers:
      - {kind: webhook, label: Help desk}
  weekly-patterns:
    triggers:
      - {kind: schedule, cronExpression: "0 9 * * 1"}
