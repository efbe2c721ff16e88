CREATE TABLE plugins (
    id             uuid PRIMARY KEY,
    company_id     uuid NOT NULL REFERENCES companies,
    name           text NOT NULL,
    source         text NOT NULL,
    -- Not jsonb, which would reorder its settings.
    manifest       json NOT NULL,
    granted        text[] NOT NULL,
    -- The code is kept here, so that any server can unpack it: a zip, the package in it, and its pinned dependencies.
    archive        bytea NOT NULL,
    digest         text NOT NULL,
    package        text NOT NULL,
    pins           text[] NOT NULL,
    settings       jsonb NOT NULL,
    -- The required settings that have no value. It does not run until there are none.
    lacking        text[] NOT NULL,
    enabled        boolean NOT NULL,
    -- Rises with each change that its process must be restarted for.
    revision       integer NOT NULL DEFAULT 1,
    -- The one server that may run it.
    host_id        uuid,
    running_since  timestamptz,
    -- Of its process, in a row.
    failures       integer NOT NULL DEFAULT 0,
    error          text,
    retry_at       timestamptz,
    -- The `seq` of the activity log up to which it has had its events. The other three are about the next one.
    event_cursor   bigint NOT NULL,
    event_failures integer NOT NULL DEFAULT 0,
    event_error    text,
    event_retry_at timestamptz,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (company_id, name)
);

CREATE TABLE plugin_jobs (
    company_id  uuid NOT NULL,
    plugin_id   uuid NOT NULL,
    name        text NOT NULL,
    cron        text NOT NULL,
    timezone    text NOT NULL,
    next_run_at timestamptz,
    last_run_at timestamptz,
    failures    integer NOT NULL DEFAULT 0,
    error       text,
    PRIMARY KEY (plugin_id, name),
    FOREIGN KEY (company_id, plugin_id) REFERENCES plugins (company_id, id) ON DELETE CASCADE
);

CREATE TABLE plugin_state (
    company_id uuid NOT NULL,
    plugin_id  uuid NOT NULL,
    key        text NOT NULL,
    value      json NOT NULL,
    PRIMARY KEY (plugin_id, key),
    FOREIGN KEY (company_id, plugin_id) REFERENCES plugins (company_id, id) ON DELETE CASCADE
);

CREATE TABLE plugin_log (
    company_id uuid NOT NULL,
    plugin_id  uuid NOT NULL,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    source     text NOT NULL CHECK (source IN ('plugin', 'headcount')),
    text       text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (plugin_id, seq),
    FOREIGN KEY (company_id, plugin_id) REFERENCES plugins (company_id, id) ON DELETE CASCADE
);

-- Carries a call of a tool to whichever server runs the plugin, and the answer back. A row lasts as long as its call.
CREATE TABLE plugin_tool_calls (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL,
    plugin_id  uuid NOT NULL,
    request    json NOT NULL,
    status     text NOT NULL CHECK (status IN ('waiting', 'taken', 'succeeded', 'failed', 'lost')),
    answer     text,
    -- It is not taken after this.
    expires_at timestamptz NOT NULL,
    created_at timestamptz NOT NULL,
    FOREIGN KEY (company_id, plugin_id) REFERENCES plugins (company_id, id) ON DELETE CASCADE
);
CREATE INDEX plugin_tool_calls_by_plugin ON plugin_tool_calls (plugin_id);

-- By name, so that they outlast the plugin.
ALTER TABLE comments ADD author_plugin text, ADD plugin_key text;
CREATE UNIQUE INDEX one_comment_per_plugin_key ON comments (issue_id, author_plugin, plugin_key)
    WHERE plugin_key IS NOT NULL;
CREATE UNIQUE INDEX one_issue_per_plugin_key ON issues (company_id, origin_id) WHERE origin_kind = 'plugin';

CREATE VIEW plugin_bindings AS
    SELECT company_id, 'plugin'::text AS target_type, id AS target_id, name AS target_name, setting.key AS variable,
        (setting.value ->> 'secretId')::uuid AS secret_id, setting.value -> 'version' AS version_selector,
        'settings.' || setting.key AS config_path
    FROM plugins, jsonb_each(settings) setting WHERE jsonb_typeof(setting.value) = 'object';

CREATE OR REPLACE VIEW secret_bindings AS
    TABLE variable_bindings
    UNION ALL TABLE model_account_bindings
    UNION ALL TABLE routine_bindings
    UNION ALL TABLE channel_bindings
    UNION ALL TABLE tool_server_bindings
    UNION ALL TABLE plugin_bindings;
