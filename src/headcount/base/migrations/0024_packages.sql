-- `package_notes` is what a package said that no other column holds, such as a slug and a licence. An export gives it back.
-- `awaits_set_up` is what an import holds back until a person has set the company up: all that could run, and the secrets
-- that are still needed.
ALTER TABLE companies ADD package_notes jsonb;
ALTER TABLE skills ADD package_notes jsonb;
ALTER TABLE agents ADD package_notes jsonb, ADD awaits_set_up jsonb,
    ADD CONSTRAINT idle_until_set_up CHECK (awaits_set_up IS NULL OR standing <> 'active');
ALTER TABLE routines ADD package_notes jsonb, ADD awaits_set_up jsonb,
    ADD CONSTRAINT idle_until_set_up CHECK (awaits_set_up IS NULL OR status <> 'active');
ALTER TABLE projects ADD package_notes jsonb, ADD awaits_set_up jsonb;
ALTER TABLE issues ADD package_notes jsonb, ADD awaits_set_up jsonb;
CREATE INDEX agents_awaiting_set_up ON agents (company_id) WHERE awaits_set_up IS NOT NULL;
CREATE INDEX issues_awaiting_set_up ON issues (company_id) WHERE awaits_set_up IS NOT NULL;

CREATE VIEW awaiting_set_up AS
    SELECT company_id, 'agent' AS kind, id, name, seq, awaits_set_up AS held FROM agents
        WHERE awaits_set_up IS NOT NULL AND standing <> 'terminated'
    UNION ALL SELECT company_id, 'project', id, name, seq, awaits_set_up FROM projects WHERE awaits_set_up IS NOT NULL
    UNION ALL SELECT company_id, 'routine', id, title, seq, awaits_set_up FROM routines WHERE awaits_set_up IS NOT NULL
    UNION ALL SELECT company_id, 'task', id, title, issue_number, awaits_set_up FROM issues
        WHERE awaits_set_up IS NOT NULL;

-- A person of another installation, who has no account here.
ALTER TABLE comments ADD imported_author text;

CREATE TABLE imports (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL REFERENCES companies,
    report     json NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX imports_by_company ON imports (company_id, created_at);
