-- A machine that takes the runs of one pool's agents. To admission and the lease it is a host with this id.
CREATE TABLE workers (
    id              uuid PRIMARY KEY,
    name            text NOT NULL,
    pool            text NOT NULL,
    token_hash      bytea NOT NULL UNIQUE,
    created_at      timestamptz NOT NULL,
    revoked_at      timestamptz,
    -- The rest is what it last said of itself. One token serves one home at a time.
    home_id         uuid,
    machine         text,
    max_runs        integer NOT NULL DEFAULT 0,
    max_coding_runs integer NOT NULL DEFAULT 0,
    is_leaving      boolean NOT NULL DEFAULT false,
    lease_sec       double precision NOT NULL DEFAULT 60,
    renewals        bigint NOT NULL DEFAULT 0,
    heard_at        timestamptz
);
CREATE UNIQUE INDEX one_worker_of_a_name ON workers (lower(name)) WHERE revoked_at IS NULL;

-- When its worker fetched its launch details, which are given out once.
ALTER TABLE runs ADD COLUMN claimed_at timestamptz;
-- Which worker last had an issue, or an agent's runs that name none.
CREATE INDEX runs_on_workers ON runs ((coalesce(issue_id, agent_id)), seq) WHERE claimed_at IS NOT NULL;
