-- Agents whose work is done on another machine.

ALTER TABLE credentials ADD last_used_at timestamptz;

ALTER TABLE runs
    -- Set for an external run, which has no host and no process. Whoever has this key acts as the run.
    ADD key_id   uuid REFERENCES credentials,
    ADD heard_at timestamptz,
    -- The run's own word on how it ended, with the issues that it held then.
    ADD report   jsonb,
    ADD CHECK (key_id IS NULL OR host_id IS NULL);
CREATE UNIQUE INDEX one_open_run_for_a_key ON runs (key_id) WHERE key_id IS NOT NULL AND status = 'running';
CREATE INDEX runs_by_key ON runs (key_id, finished_at) WHERE key_id IS NOT NULL;

-- Tells the repeat of a checkout from a rival's, where both come with the same key.
ALTER TABLE issue_locks ADD idempotency_key text;
