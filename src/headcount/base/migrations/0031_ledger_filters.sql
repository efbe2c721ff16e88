-- So that a report on one agent or project reads only their entries of the period.
CREATE INDEX cost_events_by_agent ON cost_events (agent_id, occurred_at) WHERE agent_id IS NOT NULL;
CREATE INDEX cost_events_by_project ON cost_events (project_id, occurred_at) WHERE project_id IS NOT NULL;
