ALTER TABLE companies
    ADD require_board_approval_for_new_agents  boolean NOT NULL DEFAULT true,
    ADD require_board_approval_for_strategy    boolean NOT NULL DEFAULT true,
    ADD require_board_approval_for_org_changes boolean NOT NULL DEFAULT true,
    ADD approval_expiry_days                   integer NOT NULL DEFAULT 7;

UPDATE agents SET permissions = jsonb_build_object('canReview', true, 'canApprove', true, 'canMerge', false,
    'canCreateSkills', role = 'ceo', 'canManageRoutines', role = 'ceo', 'projectIds', NULL) || permissions;

CREATE TABLE agent_config_revisions (
    id                           uuid PRIMARY KEY,
    company_id                   uuid NOT NULL,
    seq                          bigint GENERATED ALWAYS AS IDENTITY,
    agent_id                     uuid NOT NULL,
    source                       text NOT NULL CHECK (source IN ('patch', 'rollback', 'approval')),
    rolled_back_from_revision_id uuid,
    before_config                jsonb NOT NULL,
    after_config                 jsonb NOT NULL,
    created_by_agent_id          uuid,
    created_by_user_id           text REFERENCES users,
    created_at                   timestamptz NOT NULL,
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, created_by_agent_id) REFERENCES agents (company_id, id)
);
CREATE INDEX agent_config_revisions_by_agent ON agent_config_revisions (agent_id, seq);

ALTER TABLE budget_incidents ADD UNIQUE (company_id, id);
CREATE TABLE approvals (
    id                    uuid PRIMARY KEY,
    company_id            uuid NOT NULL REFERENCES companies,
    seq                   bigint GENERATED ALWAYS AS IDENTITY,
    type                  text NOT NULL,
    status                text NOT NULL
        CHECK (status IN ('pending', 'revision_requested', 'approved', 'rejected', 'cancelled', 'expired')),
    revision              integer NOT NULL DEFAULT 1,
    title                 text NOT NULL,
    -- What is shown, in which hidden values are redacted.
    payload               jsonb NOT NULL,
    changes               jsonb NOT NULL,
    -- What an approval runs. It is erased in the transaction that ends the request, so it can run only once.
    command               jsonb CHECK (command IS NULL OR status IN ('pending', 'revision_requested')),
    needs_instance_owner  boolean NOT NULL,
    -- The agent that it would hire or change.
    agent_id              uuid,
    incident_id           uuid,
    requested_by_agent_id uuid,
    requested_by_user_id  text REFERENCES users,
    -- What the asker was working on, and is woken on.
    origin_issue_id       uuid,
    decision_note         text,
    decided_by_user_id    text REFERENCES users,
    decided_at            timestamptz,
    expires_at            timestamptz,
    created_at            timestamptz NOT NULL,
    updated_at            timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) ON DELETE SET NULL (agent_id),
    FOREIGN KEY (company_id, incident_id) REFERENCES budget_incidents (company_id, id) ON DELETE SET NULL (incident_id),
    FOREIGN KEY (company_id, requested_by_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, origin_issue_id) REFERENCES issues (company_id, id) ON DELETE SET NULL (origin_issue_id)
);
CREATE INDEX approvals_by_company ON approvals (company_id, seq);
CREATE INDEX approvals_open ON approvals (company_id, type) WHERE status IN ('pending', 'revision_requested');
CREATE UNIQUE INDEX approvals_by_incident ON approvals (incident_id);

INSERT INTO approvals (id, company_id, type, status, title, payload, changes, command, needs_instance_owner, agent_id,
    created_at, updated_at)
SELECT gen_random_uuid(), company_id, 'hire_agent', 'pending', 'Hire ' || name, '{}', '[]', '{}', true, id, created_at,
    updated_at
FROM agents WHERE standing = 'pending_approval';

-- A proposed hire is shown with its skills as they are now.
CREATE FUNCTION revise_hire() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE approvals SET revision = revision + 1
    WHERE company_id = coalesce(NEW.company_id, OLD.company_id) AND status IN ('pending', 'revision_requested')
        AND type = 'hire_agent' AND agent_id = coalesce(NEW.agent_id, OLD.agent_id);
    RETURN NULL;
END $$;
CREATE TRIGGER skills_revise_hire AFTER INSERT OR DELETE ON agent_skills FOR EACH ROW EXECUTE FUNCTION revise_hire();

CREATE TABLE approval_issues (
    company_id  uuid NOT NULL,
    approval_id uuid NOT NULL,
    issue_id    uuid NOT NULL,
    PRIMARY KEY (approval_id, issue_id),
    FOREIGN KEY (company_id, approval_id) REFERENCES approvals (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE
);
CREATE INDEX approval_issues_by_issue ON approval_issues (issue_id);

CREATE TABLE approval_comments (
    id              uuid PRIMARY KEY,
    company_id      uuid NOT NULL,
    seq             bigint GENERATED ALWAYS AS IDENTITY,
    approval_id     uuid NOT NULL,
    author_agent_id uuid,
    author_user_id  text REFERENCES users,
    body            text NOT NULL,
    created_at      timestamptz NOT NULL,
    FOREIGN KEY (company_id, approval_id) REFERENCES approvals (company_id, id),
    FOREIGN KEY (company_id, author_agent_id) REFERENCES agents (company_id, id)
);
CREATE INDEX approval_comments_by_approval ON approval_comments (approval_id, seq);

-- The undecided strategy that an issue, or one that it is done for, was proposed under.
CREATE FUNCTION strategy_over(issue uuid) RETURNS uuid LANGUAGE plpgsql STABLE AS $$ BEGIN
    RETURN (SELECT a.id FROM request_line(issue) i JOIN approval_issues l ON l.issue_id = i.id
        JOIN approvals a ON a.id = l.approval_id AND a.origin_issue_id IS DISTINCT FROM i.id
        WHERE a.type = 'approve_ceo_strategy' AND a.status IN ('pending', 'revision_requested') LIMIT 1);
END $$;

-- What belongs to no project is open to every agent.
CREATE FUNCTION may_see(permissions jsonb, project uuid) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN project IS NULL OR permissions->'projectIds' = 'null' OR permissions->'projectIds' ? project::text;
