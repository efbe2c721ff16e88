ALTER TABLE credentials ADD UNIQUE (company_id, id);

-- Agents whose work is done on another machine.

ALTER TABLE credentials ADD last_used_at timestamptz;

ALTER TABLE runs
    -- Set for an external run, which has no host and no process. Whoever has this key acts as the run.
    ADD key_id   uuid,
    ADD heard_at timestamptz,
    -- The run's own word on how it ended, with the issues that it held then.
    ADD report   jsonb,
    ADD FOREIGN KEY (company_id, key_id) REFERENCES credentials (company_id, id),
    ADD CHECK (key_id IS NULL OR host_id IS NULL);
CREATE UNIQUE INDEX one_open_run_for_a_key ON runs (key_id) WHERE key_id IS NOT NULL AND status = 'running';
CREATE INDEX runs_by_key ON runs (key_id, finished_at) WHERE key_id IS NOT NULL;

-- Tells the repeat of a checkout from a rival's, where both come with the same key.
ALTER TABLE issue_locks ADD idempotency_key text;

-- An agent's headers and its signing secret are bound as its variables are.
CREATE OR REPLACE VIEW secret_bindings AS
    SELECT holder.company_id, target_type, target_id, target_name, shown_under || variable.key AS variable,
        (variable.value ->> 'secretId')::uuid AS secret_id, variable.value -> 'version' AS version_selector,
        kept_under || variable.key AS config_path
    FROM (
        SELECT company_id, 'agent' AS target_type, id AS target_id, name AS target_name, part.*
        FROM agents, LATERAL (VALUES
            (adapter_config -> 'env', '', 'env.'),
            (adapter_config -> 'headers', 'headers.', 'headers.'),
            (jsonb_build_object('signingSecret', adapter_config -> 'signingSecret'), '', '')
        ) part (env, shown_under, kept_under)
        WHERE standing <> 'terminated' AND jsonb_typeof(part.env) = 'object'
        UNION ALL
        SELECT company_id, 'project', id, name, env, '', 'env.' FROM projects
    ) holder, jsonb_each(holder.env) variable
    WHERE jsonb_typeof(variable.value) = 'object';
