schema: headcount/v1
agents:
  editor: {role: pm, budgetMonthlyCents: 2000}
  researcher: {role: researcher, budgetMonthlyCents: 4000}
  fact-checker: {role: qa, budgetMonthlyCents: 2000}
projects:
  briefs:
    status: in_progress
    executionPolicy:
      stages:
        - {type: review, participants: [fact-checker]}
