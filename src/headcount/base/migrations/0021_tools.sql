CREATE TABLE tool_servers (
    id            uuid PRIMARY KEY,
    company_id    uuid NOT NULL REFERENCES companies,
    -- The start of its tools' names, so it never changes.
    name          text NOT NULL,
    transport     text NOT NULL CHECK (transport IN ('stdio', 'http', 'plugin')),
    command       text CHECK ((command IS NOT NULL) = (transport = 'stdio')),
    args          jsonb NOT NULL DEFAULT '[]',
    env           jsonb NOT NULL DEFAULT '{}',
    url           text CHECK ((url IS NOT NULL) = (transport = 'http')),
    headers       jsonb NOT NULL DEFAULT '{}',
    plugin_id     uuid CHECK ((plugin_id IS NOT NULL) = (transport = 'plugin')),
    enabled       boolean NOT NULL DEFAULT true,
    timeout_sec   integer NOT NULL,
    -- Rises whenever a call would go somewhere else, or with other credentials.
    revision      integer NOT NULL DEFAULT 1,
    refreshed_at  timestamptz,
    refresh_error text,
    created_at    timestamptz NOT NULL,
    updated_at    timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (company_id, name),
    UNIQUE (company_id, plugin_id)
);

-- What each server offered when it was last asked.
CREATE TABLE tools (
    company_id     uuid NOT NULL,
    server_id      uuid NOT NULL,
    -- As agents know it, and as its server does.
    name           text NOT NULL,
    name_on_server text NOT NULL,
    description    text NOT NULL,
    input_schema   json NOT NULL,
    annotations    jsonb NOT NULL,
    -- It appeared after its whole server had been granted, and no such grant covers it until a person accepts it.
    is_new         boolean NOT NULL,
    PRIMARY KEY (company_id, name),
    UNIQUE (server_id, name_on_server),
    FOREIGN KEY (company_id, server_id) REFERENCES tool_servers (company_id, id) ON DELETE CASCADE
);

CREATE TABLE tool_grants (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL,
    server_id  uuid NOT NULL,
    -- Null for every agent.
    agent_id   uuid,
    -- Its name on the server, or null for the whole server. No foreign key: a denial outlasts the tool's absence.
    tool       text,
    access     text NOT NULL CHECK (access IN ('allow', 'approval', 'deny')),
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    UNIQUE NULLS NOT DISTINCT (server_id, agent_id, tool),
    FOREIGN KEY (company_id, server_id) REFERENCES tool_servers (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) ON DELETE CASCADE
);

CREATE TABLE tool_calls (
    id              uuid PRIMARY KEY,
    company_id      uuid NOT NULL,
    seq             bigint GENERATED ALWAYS AS IDENTITY,
    agent_id        uuid NOT NULL,
    run_id          uuid NOT NULL,
    issue_id        uuid,
    server_id       uuid,
    server_revision integer,
    name            text NOT NULL,
    arguments       jsonb NOT NULL,
    approval_id     uuid UNIQUE,
    status          text NOT NULL CHECK (status IN ('awaiting_approval', 'queued', 'running', 'succeeded', 'failed',
        'unknown', 'denied', 'rejected', 'expired', 'cancelled')),
    result          json,
    error           text,
    -- The run that has yet to hear how it ended. Once that run is over, a wake brings the news instead.
    owed_to_run_id  uuid,
    started_at      timestamptz,
    -- If it is still running then, whoever ran it is gone.
    lost_at         timestamptz,
    finished_at     timestamptz
        CHECK ((finished_at IS NULL) = (status IN ('awaiting_approval', 'queued', 'running'))),
    created_at      timestamptz NOT NULL,
    updated_at      timestamptz NOT NULL,
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, owed_to_run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE SET NULL (issue_id),
    FOREIGN KEY (company_id, server_id) REFERENCES tool_servers (company_id, id) ON DELETE SET NULL (server_id),
    FOREIGN KEY (company_id, approval_id) REFERENCES approvals (company_id, id)
);
CREATE INDEX tool_calls_by_company ON tool_calls (company_id, seq);
CREATE INDEX tool_calls_by_server ON tool_calls (server_id, seq);
CREATE INDEX tool_calls_by_agent ON tool_calls (agent_id, seq);
CREATE INDEX tool_calls_by_run ON tool_calls (run_id);
CREATE INDEX tool_calls_by_issue ON tool_calls (issue_id);
CREATE INDEX tool_calls_unfinished ON tool_calls (company_id, status) WHERE finished_at IS NULL;
CREATE INDEX tool_calls_owed ON tool_calls (issue_id, agent_id) WHERE owed_to_run_id IS NOT NULL;

CREATE VIEW tool_server_bindings AS
    SELECT company_id, 'tool_server'::text AS target_type, id AS target_id, name AS target_name, entry.key AS variable,
        (entry.value ->> 'secretId')::uuid AS secret_id, entry.value -> 'version' AS version_selector,
        CASE transport WHEN 'http' THEN 'headers.' ELSE 'env.' END || entry.key AS config_path
    FROM tool_servers, jsonb_each(env || headers) entry WHERE jsonb_typeof(entry.value) = 'object';

CREATE OR REPLACE VIEW secret_bindings AS
    TABLE variable_bindings
    UNION ALL TABLE model_account_bindings
    UNION ALL TABLE routine_bindings
    UNION ALL TABLE channel_bindings
    UNION ALL TABLE tool_server_bindings;
