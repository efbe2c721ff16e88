ALTER TABLE issues
    ADD origin_kind text NOT NULL DEFAULT 'manual' CHECK (origin_kind IN ('manual', 'routine_execution', 'plugin')),
    -- A routine's id, or whatever a plugin knows the issue by.
    ADD origin_id text;
CREATE INDEX issues_by_origin ON issues (company_id, origin_id) WHERE origin_id IS NOT NULL;
CREATE INDEX open_issues_by_origin ON issues (origin_id)
    WHERE origin_id IS NOT NULL AND status NOT IN ('done', 'cancelled');

CREATE TABLE routines (
    id                     uuid PRIMARY KEY,
    company_id             uuid NOT NULL REFERENCES companies,
    seq                    bigint GENERATED ALWAYS AS IDENTITY,
    title                  text NOT NULL,
    description            text,
    status                 text NOT NULL CHECK (status IN ('active', 'paused', 'archived')),
    assignee_agent_id      uuid CHECK (assignee_agent_id IS NOT NULL OR status <> 'active'),
    project_id             uuid,
    goal_id                uuid,
    parent_issue_id        uuid,
    priority               text NOT NULL,
    concurrency_policy     text NOT NULL,
    catch_up_policy        text NOT NULL,
    variables              jsonb NOT NULL,
    env                    jsonb NOT NULL,
    latest_revision_number integer NOT NULL,
    -- Whoever changed it last answers for its firings.
    author_user_id         text REFERENCES users,
    author_agent_id        uuid,
    author_run_id          uuid,
    created_at             timestamptz NOT NULL,
    updated_at             timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, assignee_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, project_id) REFERENCES projects (company_id, id),
    FOREIGN KEY (company_id, goal_id) REFERENCES goals (company_id, id),
    FOREIGN KEY (company_id, parent_issue_id) REFERENCES issues (company_id, id),
    FOREIGN KEY (company_id, author_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, author_run_id) REFERENCES runs (company_id, id)
);

CREATE TABLE routine_revisions (
    id                  uuid PRIMARY KEY,
    company_id          uuid NOT NULL,
    routine_id          uuid NOT NULL,
    revision_number     integer NOT NULL,
    snapshot            jsonb NOT NULL,
    change_summary      text NOT NULL,
    created_by_agent_id uuid,
    created_by_user_id  text REFERENCES users,
    created_at          timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (routine_id, revision_number),
    FOREIGN KEY (company_id, routine_id) REFERENCES routines (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, created_by_agent_id) REFERENCES agents (company_id, id)
        ON DELETE SET NULL (created_by_agent_id)
);

CREATE TABLE routine_triggers (
    id                    uuid PRIMARY KEY,
    company_id            uuid NOT NULL,
    seq                   bigint GENERATED ALWAYS AS IDENTITY,
    routine_id            uuid NOT NULL,
    kind                  text NOT NULL CHECK (kind IN ('schedule', 'webhook', 'api')),
    label                 text,
    enabled               boolean NOT NULL,
    cron_expression       text CHECK ((cron_expression IS NOT NULL) = (kind = 'schedule')),
    timezone              text,
    -- The earliest slot that is not yet accounted for. Null while it or its routine is off.
    next_run_at           timestamptz,
    public_id             text UNIQUE CHECK ((public_id IS NOT NULL) = (kind = 'webhook')),
    signing_mode          text,
    replay_window_sec     integer,
    -- Like any binding, it outlives a secret whose deletion was forced.
    secret_id             uuid,
    previous_secret_until timestamptz,
    created_at            timestamptz NOT NULL,
    updated_at            timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, routine_id) REFERENCES routines (company_id, id) ON DELETE CASCADE
);
CREATE INDEX routine_triggers_by_routine ON routine_triggers (routine_id);
CREATE INDEX routine_triggers_due ON routine_triggers (next_run_at) WHERE next_run_at IS NOT NULL;

-- One row for each firing.
CREATE TABLE routine_runs (
    id                    uuid PRIMARY KEY,
    company_id            uuid NOT NULL,
    seq                   bigint GENERATED ALWAYS AS IDENTITY,
    routine_id            uuid NOT NULL,
    routine_revision_id   uuid NOT NULL,
    trigger_id            uuid,
    source                text NOT NULL,
    status                text NOT NULL CHECK (status IN ('issue_created', 'coalesced', 'skipped', 'failed')),
    scheduled_for         timestamptz,
    -- More than one where a long absence is summed up: this slot and those that follow it.
    slot_count            integer NOT NULL,
    idempotency_key       text,
    -- Of a signed request, by which a replay is known.
    signature             bytea,
    trigger_payload       jsonb,
    dispatch_fingerprint  text NOT NULL,
    linked_issue_id       uuid,
    coalesced_into_run_id uuid,
    failure_reason        text,
    created_at            timestamptz NOT NULL,
    FOREIGN KEY (company_id, routine_id) REFERENCES routines (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, routine_revision_id) REFERENCES routine_revisions (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, trigger_id) REFERENCES routine_triggers (company_id, id) ON DELETE SET NULL (trigger_id),
    FOREIGN KEY (company_id, linked_issue_id) REFERENCES issues (company_id, id) ON DELETE SET NULL (linked_issue_id)
);
CREATE INDEX routine_runs_by_routine ON routine_runs (routine_id, seq);
CREATE INDEX routine_runs_by_revision ON routine_runs (routine_revision_id);
CREATE INDEX routine_runs_by_trigger ON routine_runs (trigger_id, seq);
CREATE INDEX routine_runs_by_issue ON routine_runs (linked_issue_id, status);
CREATE INDEX routine_runs_with_issues ON routine_runs (routine_id, seq) WHERE status = 'issue_created';
CREATE INDEX failed_routine_runs ON routine_runs (routine_id, seq) WHERE status = 'failed';
CREATE INDEX routine_runs_by_key ON routine_runs (routine_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE UNIQUE INDEX one_firing_per_slot ON routine_runs (trigger_id, scheduled_for) WHERE scheduled_for IS NOT NULL;
CREATE UNIQUE INDEX one_firing_per_signature ON routine_runs (trigger_id, signature) WHERE signature IS NOT NULL;

-- A routine's variables for its assignee's runs on an open issue, as they were when it fired. But what has since been
-- taken from the routine is taken from its issues, so that the bindings below are all that there are.
CREATE VIEW routine_environments AS
    SELECT i.id AS issue_id, (v.snapshot ->> 'assigneeAgentId')::uuid AS agent_id, r.title, kept.env
    FROM routine_runs f JOIN issues i ON i.id = f.linked_issue_id JOIN routines r ON r.id = f.routine_id
    JOIN routine_revisions v ON v.id = f.routine_revision_id, LATERAL (
        SELECT jsonb_object_agg(key, CASE WHEN jsonb_typeof(value) = 'object' THEN r.env -> key ELSE value END) AS env
        FROM jsonb_each(v.snapshot -> 'env') WHERE r.env ? key) kept
    WHERE f.status = 'issue_created' AND i.status NOT IN ('done', 'cancelled') AND kept.env IS NOT NULL;

CREATE VIEW routine_bindings
    (company_id, target_type, target_id, target_name, variable, secret_id, version_selector, config_path) AS
    SELECT company_id, 'routine', id, title, variable.key, (variable.value ->> 'secretId')::uuid,
        variable.value -> 'version', 'env.' || variable.key
    FROM routines, jsonb_each(env) variable WHERE jsonb_typeof(variable.value) = 'object'
    UNION ALL SELECT t.company_id, 'routine', r.id, r.title, 'webhook secret', t.secret_id, '"latest"', 'triggers'
    FROM routine_triggers t JOIN routines r ON r.id = t.routine_id WHERE t.secret_id IS NOT NULL;
CREATE OR REPLACE VIEW secret_bindings AS
    TABLE variable_bindings
    UNION ALL TABLE model_account_bindings
    UNION ALL TABLE routine_bindings;
