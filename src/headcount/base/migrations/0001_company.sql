-- Every table that a company owns has company_id, and references between them include it, so that no row can point
-- into another company. Times come from the application's clock. `seq` columns give the order of creation.

CREATE TABLE users (
    id   text PRIMARY KEY,
    name text NOT NULL
);
INSERT INTO users VALUES ('local-board', 'Board');

CREATE TABLE companies (
    id           uuid PRIMARY KEY,
    seq          bigint GENERATED ALWAYS AS IDENTITY,
    name         text NOT NULL,
    description  text,
    status       text NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'paused', 'archived')),
    issue_prefix text NOT NULL UNIQUE,
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL
);

-- No foreign key to the things it describes: the record outlives them.
CREATE TABLE activity (
    seq         bigint GENERATED ALWAYS AS IDENTITY,
    id          uuid NOT NULL DEFAULT gen_random_uuid(),
    company_id  uuid NOT NULL REFERENCES companies,
    actor_type  text NOT NULL,
    actor_id    text NOT NULL,
    action      text NOT NULL,
    entity_type text NOT NULL,
    entity_id   uuid NOT NULL,
    agent_id    uuid,
    run_id      uuid,
    issue_id    uuid,
    details     jsonb NOT NULL,
    created_at  timestamptz NOT NULL,
    PRIMARY KEY (company_id, seq)
);
CREATE INDEX activity_by_entity ON activity (entity_id, seq);
CREATE INDEX activity_by_issue ON activity (issue_id, seq) WHERE issue_id IS NOT NULL;
CREATE INDEX activity_by_agent ON activity (agent_id, seq) WHERE agent_id IS NOT NULL;
CREATE INDEX activity_by_run ON activity (run_id, seq) WHERE run_id IS NOT NULL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON activity EXECUTE FUNCTION refuse_change();

-- A digest of who asked, on which route and with which key, and what that created.
CREATE TABLE idempotency_keys (
    key_digest  bytea PRIMARY KEY,
    company_id  uuid NOT NULL REFERENCES companies,
    body_digest bytea NOT NULL,
    entity_id   uuid NOT NULL
);

CREATE TABLE agents (
    id             uuid PRIMARY KEY,
    company_id     uuid NOT NULL REFERENCES companies,
    seq            bigint GENERATED ALWAYS AS IDENTITY,
    name           text NOT NULL,
    url_key        text NOT NULL,
    role           text NOT NULL,
    title          text,
    icon           text,
    capabilities   text,
    reports_to     uuid CHECK (reports_to <> id),
    -- Only what a person decided. Running, in error and paused for budget are derived.
    standing       text NOT NULL CHECK (standing IN ('active', 'paused', 'pending_approval', 'terminated')),
    paused_at      timestamptz,
    adapter_type   text NOT NULL,
    adapter_config jsonb NOT NULL,
    -- The config's cwd with links resolved, so that two spellings of one folder compare equal.
    folder         text,
    runtime_config jsonb NOT NULL,
    permissions    jsonb NOT NULL,
    metadata       jsonb,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, reports_to) REFERENCES agents (company_id, id)
);
CREATE UNIQUE INDEX agents_by_key ON agents (company_id, url_key) WHERE standing <> 'terminated';
CREATE INDEX agents_by_manager ON agents (reports_to) WHERE reports_to IS NOT NULL;

-- Long-lived tokens, of a person or of an agent. Only their SHA-256 is kept.
CREATE TABLE credentials (
    id         uuid PRIMARY KEY,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    token_hash bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    user_id    text REFERENCES users,
    company_id uuid,
    agent_id   uuid,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz,
    CHECK ((user_id IS NULL) <> (agent_id IS NULL)),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) MATCH FULL ON DELETE CASCADE
);
CREATE INDEX credentials_by_agent ON credentials (agent_id);

CREATE TABLE goals (
    id             uuid PRIMARY KEY,
    company_id     uuid NOT NULL REFERENCES companies,
    seq            bigint GENERATED ALWAYS AS IDENTITY,
    title          text NOT NULL,
    description    text,
    level          text NOT NULL,
    status         text NOT NULL,
    parent_id      uuid CHECK (parent_id <> id),
    owner_agent_id uuid,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, parent_id) REFERENCES goals (company_id, id),
    FOREIGN KEY (company_id, owner_agent_id) REFERENCES agents (company_id, id)
);
CREATE INDEX goals_by_parent ON goals (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX goals_of_company_level ON goals (company_id) WHERE level = 'company';

CREATE TABLE projects (
    id            uuid PRIMARY KEY,
    company_id    uuid NOT NULL REFERENCES companies,
    seq           bigint GENERATED ALWAYS AS IDENTITY,
    name          text NOT NULL,
    url_key       text NOT NULL,
    description   text,
    status        text NOT NULL,
    lead_agent_id uuid,
    target_date   date,
    color         text,
    icon          text,
    created_at    timestamptz NOT NULL,
    updated_at    timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (company_id, url_key),
    FOREIGN KEY (company_id, lead_agent_id) REFERENCES agents (company_id, id)
);

-- The goal at position 1 is the one that the project's issues take.
CREATE TABLE project_goals (
    company_id uuid NOT NULL,
    project_id uuid NOT NULL,
    position   integer NOT NULL,
    goal_id    uuid NOT NULL,
    PRIMARY KEY (project_id, position),
    UNIQUE (goal_id, project_id),
    FOREIGN KEY (company_id, project_id) REFERENCES projects (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, goal_id) REFERENCES goals (company_id, id)
);

CREATE TABLE issue_counters (
    company_id  uuid PRIMARY KEY REFERENCES companies,
    last_number integer NOT NULL
);

CREATE TABLE issues (
    id                  uuid PRIMARY KEY,
    company_id          uuid NOT NULL REFERENCES companies,
    issue_number        integer NOT NULL,
    identifier          text NOT NULL UNIQUE,
    title               text NOT NULL,
    description         text,
    status              text NOT NULL
        CHECK (status IN ('backlog', 'todo', 'in_progress', 'in_review', 'done', 'blocked', 'cancelled')),
    status_version      integer NOT NULL DEFAULT 0,
    priority            text NOT NULL,
    priority_rank       integer NOT NULL
        GENERATED ALWAYS AS (array_position(ARRAY['critical', 'high', 'medium', 'low'], priority)) STORED,
    project_id          uuid,
    -- Null when the goal is inherited.
    own_goal_id         uuid,
    parent_id           uuid CHECK (parent_id <> id),
    assignee_agent_id   uuid,
    assignee_user_id    text REFERENCES users,
    -- While in review: the agent asked to review, or null for the board.
    reviewer_agent_id   uuid CHECK (reviewer_agent_id IS NULL OR status = 'in_review'),
    created_by_agent_id uuid,
    created_by_user_id  text REFERENCES users,
    origin_run_id       uuid,
    request_depth       integer NOT NULL,
    billing_code        text,
    unblock_descriptor  jsonb CHECK (unblock_descriptor IS NULL OR status = 'blocked'),
    started_at          timestamptz,
    completed_at        timestamptz,
    cancelled_at        timestamptz,
    hidden_at           timestamptz,
    created_at          timestamptz NOT NULL,
    updated_at          timestamptz NOT NULL,
    UNIQUE (company_id, id),
    CHECK (assignee_agent_id IS NULL OR assignee_user_id IS NULL),
    CHECK (status <> 'in_progress' OR assignee_agent_id IS NOT NULL OR assignee_user_id IS NOT NULL),
    FOREIGN KEY (company_id, project_id) REFERENCES projects (company_id, id),
    FOREIGN KEY (company_id, own_goal_id) REFERENCES goals (company_id, id),
    FOREIGN KEY (company_id, parent_id) REFERENCES issues (company_id, id),
    FOREIGN KEY (company_id, assignee_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, reviewer_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, created_by_agent_id) REFERENCES agents (company_id, id)
);
CREATE INDEX issues_in_list_order ON issues (company_id, priority_rank, updated_at DESC, issue_number DESC);
CREATE UNIQUE INDEX issues_by_number ON issues (company_id, issue_number);
CREATE INDEX issues_by_status ON issues (company_id, status);
CREATE INDEX issues_by_assignee ON issues (assignee_agent_id, status) WHERE assignee_agent_id IS NOT NULL;
CREATE INDEX issues_by_reviewer ON issues (reviewer_agent_id) WHERE reviewer_agent_id IS NOT NULL;
CREATE INDEX issues_by_parent ON issues (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX issues_by_project ON issues (project_id) WHERE project_id IS NOT NULL;

-- The nearest goal set on an issue or above it; failing that, the goal of the highest project on the way up.
CREATE FUNCTION inherited_goal(parent uuid, project uuid) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
DECLARE
    own uuid;
    from_project uuid;
BEGIN
    LOOP
        IF project IS NOT NULL THEN
            from_project := coalesce(
                (SELECT goal_id FROM project_goals WHERE project_id = project AND position = 1), from_project);
        END IF;
        EXIT WHEN parent IS NULL;
        SELECT own_goal_id, project_id, parent_id INTO own, project, parent FROM issues WHERE id = parent;
        EXIT WHEN own IS NOT NULL;
    END LOOP;
    RETURN coalesce(own, from_project);
END $$;

CREATE TABLE issue_blockers (
    company_id uuid NOT NULL,
    issue_id   uuid NOT NULL,
    blocker_id uuid NOT NULL CHECK (blocker_id <> issue_id),
    PRIMARY KEY (issue_id, blocker_id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, blocker_id) REFERENCES issues (company_id, id)
);
CREATE INDEX issue_blockers_by_blocker ON issue_blockers (blocker_id);

-- A blocker holds until it is done or removed. A cancelled one holds too, until the assignee decides.
CREATE VIEW open_blockers AS
    SELECT link.issue_id, link.blocker_id, blocker.status
    FROM issue_blockers link JOIN issues blocker ON blocker.id = link.blocker_id
    WHERE blocker.status <> 'done';

-- The queue and its history.
CREATE TABLE runs (
    id                uuid PRIMARY KEY,
    company_id        uuid NOT NULL,
    seq               bigint GENERATED ALWAYS AS IDENTITY,
    agent_id          uuid NOT NULL,
    issue_id          uuid,
    status            text NOT NULL
        CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'timed_out', 'cancelled', 'interrupted')),
    -- True from admission until no process of the run is left, which can be later than its end.
    live              boolean NOT NULL DEFAULT false CHECK (live OR status <> 'running'),
    mode              text CHECK (mode IN ('work', 'consult')),
    host_id           uuid,
    adapter_type      text,
    -- Set for a coding runtime, which has its folder to itself.
    folder            text,
    token_hash        bytea CHECK ((token_hash IS NOT NULL) = (status = 'running')),
    session_id_before text,
    session_id_after  text,
    process_pid       integer,
    exit_code         integer,
    signal            text,
    error_code        text,
    error             text,
    final_text        text,
    stdout_excerpt    text,
    stderr_excerpt    text,
    started_at        timestamptz,
    finished_at       timestamptz CHECK ((finished_at IS NULL) = (status IN ('queued', 'running'))),
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id)
);
CREATE UNIQUE INDEX one_queued_run ON runs (agent_id, issue_id) NULLS NOT DISTINCT WHERE status = 'queued';
CREATE UNIQUE INDEX one_live_run ON runs (agent_id, issue_id) NULLS NOT DISTINCT WHERE live;
CREATE UNIQUE INDEX one_live_work_run ON runs (issue_id) WHERE live AND mode = 'work';
CREATE UNIQUE INDEX runs_by_token ON runs (token_hash) WHERE token_hash IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (company_id) WHERE live OR status = 'queued';
CREATE INDEX runs_by_company ON runs (company_id, seq);
CREATE INDEX runs_by_finish ON runs (company_id, finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX runs_by_agent ON runs (agent_id, seq);
CREATE INDEX runs_by_agent_start ON runs (agent_id, started_at, seq) WHERE started_at IS NOT NULL;
CREATE INDEX runs_by_issue ON runs (issue_id, seq) WHERE issue_id IS NOT NULL;

ALTER TABLE issues ADD FOREIGN KEY (company_id, origin_run_id) REFERENCES runs (company_id, id);

-- The primary key is the promise that an issue has one owner.
CREATE TABLE issue_locks (
    issue_id   uuid PRIMARY KEY,
    company_id uuid NOT NULL,
    run_id     uuid NOT NULL,
    locked_at  timestamptz NOT NULL,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX issue_locks_by_run ON issue_locks (run_id);

-- Every issue that a run has held. Unlike the lock, this outlasts the run.
CREATE TABLE checkouts (
    company_id uuid NOT NULL,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    run_id     uuid NOT NULL,
    issue_id   uuid NOT NULL,
    PRIMARY KEY (run_id, seq),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id)
);
CREATE INDEX checkouts_by_issue ON checkouts (issue_id);

CREATE TABLE comments (
    id                uuid PRIMARY KEY,
    company_id        uuid NOT NULL,
    seq               bigint GENERATED ALWAYS AS IDENTITY,
    issue_id          uuid NOT NULL,
    author_agent_id   uuid,
    author_user_id    text REFERENCES users,
    created_by_run_id uuid,
    body              text NOT NULL,
    deleted_at        timestamptz,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, author_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, created_by_run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX comments_by_issue ON comments (issue_id, seq);

-- A reason for an agent to run. It waits, with no run_id, while its agent is stopped or after_run_id is live.
CREATE TABLE wakes (
    id               uuid PRIMARY KEY,
    company_id       uuid NOT NULL,
    seq              bigint GENERATED ALWAYS AS IDENTITY,
    agent_id         uuid NOT NULL,
    issue_id         uuid,
    run_id           uuid,
    reason           text NOT NULL,
    -- Of the wakes that share a run, the newest with the highest weight names it.
    weight           integer NOT NULL,
    stated_reason    text,
    source           text NOT NULL,
    trigger_detail   text NOT NULL,
    comment_id       uuid,
    payload          jsonb,
    fresh_session    boolean NOT NULL,
    -- Set when the agent took the issue from another of its runs, or a person cancelled its work on it.
    superseded       boolean NOT NULL DEFAULT false,
    idempotency_key  text,
    caused_by_run_id uuid,
    after_run_id     uuid,
    retry_of_run_id  uuid,
    -- Shared by everything that descends from one outside trigger.
    chain_id         uuid NOT NULL,
    created_at       timestamptz NOT NULL,
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, comment_id) REFERENCES comments (company_id, id) ON DELETE SET NULL (comment_id),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, caused_by_run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, after_run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, retry_of_run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX wakes_by_run ON wakes (run_id, weight, seq) WHERE run_id IS NOT NULL;
CREATE INDEX wakes_waiting ON wakes (company_id, issue_id) WHERE run_id IS NULL;
CREATE INDEX wakes_by_issue ON wakes (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX wakes_by_comment ON wakes (comment_id) WHERE comment_id IS NOT NULL;

-- A run's transcript. Its raw log is a file.
CREATE TABLE run_events (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    company_id uuid NOT NULL,
    run_id     uuid NOT NULL,
    seq        integer NOT NULL,
    event_type text NOT NULL,
    level      text NOT NULL,
    message    text NOT NULL,
    payload    jsonb,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, seq),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id)
);

CREATE TABLE sessions (
    company_id   uuid NOT NULL,
    agent_id     uuid NOT NULL,
    issue_id     uuid,
    adapter_type text NOT NULL,
    session_id   text NOT NULL,
    state        jsonb NOT NULL,
    UNIQUE NULLS NOT DISTINCT (agent_id, issue_id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id)
);

-- The ledger.
CREATE TABLE cost_events (
    id                  uuid PRIMARY KEY,
    company_id          uuid NOT NULL,
    seq                 bigint GENERATED ALWAYS AS IDENTITY,
    agent_id            uuid NOT NULL,
    run_id              uuid,
    -- Names a model call within its run, so that replaying the run's output charges nothing twice.
    call_key            text,
    issue_id            uuid,
    project_id          uuid,
    goal_id             uuid,
    billing_code        text,
    provider            text NOT NULL,
    biller              text NOT NULL,
    billing_type        text NOT NULL,
    cost_status         text NOT NULL,
    model               text NOT NULL,
    input_tokens        bigint NOT NULL,
    cached_input_tokens bigint NOT NULL,
    cache_write_tokens  bigint NOT NULL,
    output_tokens       bigint NOT NULL,
    cost_micros         bigint NOT NULL CHECK (cost_micros >= 0),
    occurred_at         timestamptz NOT NULL,
    created_at          timestamptz NOT NULL,
    UNIQUE (run_id, call_key),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id),
    FOREIGN KEY (company_id, project_id) REFERENCES projects (company_id, id),
    FOREIGN KEY (company_id, goal_id) REFERENCES goals (company_id, id)
);
CREATE INDEX cost_events_by_time ON cost_events (company_id, occurred_at, seq);
CREATE INDEX cost_events_by_issue ON cost_events (issue_id) WHERE issue_id IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON cost_events EXECUTE FUNCTION refuse_change();

-- A cache of the ledger per company and per agent, written in the ledger's transaction.
CREATE TABLE monthly_spend (
    company_id uuid NOT NULL REFERENCES companies,
    scope_id   uuid NOT NULL,
    month      date NOT NULL,
    micros     bigint NOT NULL,
    PRIMARY KEY (scope_id, month)
);

-- The only place where a budget is kept, whichever route set it. An amount of 0 means no limit.
CREATE TABLE budget_policies (
    id                uuid PRIMARY KEY,
    company_id        uuid NOT NULL REFERENCES companies,
    seq               bigint GENERATED ALWAYS AS IDENTITY,
    agent_id          uuid,
    scope_id          uuid NOT NULL UNIQUE GENERATED ALWAYS AS (coalesce(agent_id, company_id)) STORED,
    amount_micros     bigint NOT NULL CHECK (amount_micros >= 0),
    warn_percent      integer NOT NULL DEFAULT 80,
    hard_stop_enabled boolean NOT NULL DEFAULT true,
    notify_enabled    boolean NOT NULL DEFAULT true,
    is_active         boolean NOT NULL DEFAULT true,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) ON DELETE CASCADE
);

CREATE VIEW exhausted_budgets AS
    SELECT policy.scope_id, spend.month
    FROM budget_policies policy JOIN monthly_spend spend USING (scope_id)
    WHERE policy.is_active AND policy.hard_stop_enabled
        AND policy.amount_micros > 0 AND spend.micros >= policy.amount_micros;

CREATE TABLE budget_incidents (
    id              uuid PRIMARY KEY,
    company_id      uuid NOT NULL,
    seq             bigint GENERATED ALWAYS AS IDENTITY,
    policy_id       uuid NOT NULL,
    month           date NOT NULL,
    threshold_type  text NOT NULL CHECK (threshold_type IN ('soft', 'hard')),
    limit_micros    bigint NOT NULL,
    observed_micros bigint NOT NULL,
    -- A dismissed incident still stands: a person has seen it and left things as they are.
    status          text NOT NULL CHECK (status IN ('open', 'dismissed', 'resolved')),
    resolved_at     timestamptz,
    created_at      timestamptz NOT NULL,
    updated_at      timestamptz NOT NULL,
    FOREIGN KEY (company_id, policy_id) REFERENCES budget_policies (company_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX one_standing_incident ON budget_incidents (policy_id, month) WHERE status <> 'resolved';
CREATE INDEX budget_incidents_open ON budget_incidents (company_id, month) WHERE status = 'open';
