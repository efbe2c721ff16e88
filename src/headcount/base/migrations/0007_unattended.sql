-- What keeps a company moving, and within bounds, while nobody watches.

CREATE TABLE instance (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    is_the_one boolean NOT NULL UNIQUE DEFAULT true CHECK (is_the_one),
    paused_at  timestamptz,
    pause_mode text CHECK (pause_mode IN ('drain', 'stop')),
    CHECK ((paused_at IS NULL) = (pause_mode IS NULL))
);
INSERT INTO instance DEFAULT VALUES;

ALTER TABLE companies
    ADD max_concurrent_runs       integer,
    ADD max_runs_without_progress integer NOT NULL DEFAULT 6,
    ADD run_allowance             integer NOT NULL DEFAULT 200;

ALTER TABLE projects ADD paused_at timestamptz;

-- One cause that agents cannot get past. The issues and agents that it holds up point to it.
CREATE TABLE escalations (
    id             uuid PRIMARY KEY,
    company_id     uuid NOT NULL,
    seq            bigint GENERATED ALWAYS AS IDENTITY,
    kind           text NOT NULL CHECK (kind IN ('blocked', 'help', 'failed', 'setup')),
    cause          text NOT NULL,
    detail         text NOT NULL,
    agent_id       uuid NOT NULL,
    -- Where it is discussed.
    issue_id       uuid,
    run_id         uuid,
    -- Null when no agent is being asked. The board may be asked at the same time as one.
    asked_agent_id uuid,
    with_board     boolean NOT NULL CHECK (with_board OR asked_agent_id IS NOT NULL),
    asked_at       timestamptz NOT NULL,
    resolved_at    timestamptz,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, asked_agent_id) REFERENCES agents (company_id, id)
);
CREATE UNIQUE INDEX one_escalation_for_a_cause ON escalations (company_id, cause) WHERE resolved_at IS NULL;

ALTER TABLE agents
    -- Equal for agents that share a rate limit. Null for one that shares none.
    ADD account       text,
    ADD timer_sec     integer GENERATED ALWAYS AS (CASE WHEN runtime_config->'heartbeat'->'enabled' = 'true'
        THEN nullif((runtime_config->'heartbeat'->'intervalSec')::integer, 0) END) STORED,
    -- An agent that fails on everything rests, and then tries one run. Each that fails is a strike.
    ADD strikes       integer NOT NULL DEFAULT 0,
    -- Also the time before which its failures are forgiven.
    ADD rests_until   timestamptz,
    ADD escalation_id uuid,
    ADD FOREIGN KEY (company_id, escalation_id) REFERENCES escalations (company_id, id);
CREATE INDEX agents_on_timers ON agents (id) WHERE timer_sec IS NOT NULL AND standing = 'active';
CREATE INDEX agents_by_escalation ON agents (escalation_id) WHERE escalation_id IS NOT NULL;

ALTER TABLE issues
    ADD runs_without_progress integer NOT NULL DEFAULT 0,
    -- Reaching one of the others for the first time is progress.
    ADD statuses_reached      text[] NOT NULL DEFAULT '{backlog,todo,in_progress}',
    ADD reminded              boolean NOT NULL DEFAULT false,
    -- The agent whose answer to an escalation has not led to progress yet. The next one starts above it.
    ADD answered_by           uuid,
    ADD run_allowance         integer,
    ADD escalation_id         uuid,
    ADD FOREIGN KEY (company_id, escalation_id) REFERENCES escalations (company_id, id);
CREATE INDEX issues_by_escalation ON issues (escalation_id) WHERE escalation_id IS NOT NULL;
CREATE INDEX issues_under_way ON issues (company_id) WHERE status IN ('todo', 'in_progress', 'in_review');

ALTER TABLE wakes
    ADD user_id          text REFERENCES users,
    ADD chain_by_person  boolean NOT NULL DEFAULT false,
    ADD chain_started_at timestamptz,
    ADD not_before       timestamptz,
    ADD attempt          integer NOT NULL DEFAULT 1,
    -- It makes up for a run that was cut short through no fault of the agent's, so no limit counts it.
    ADD free             boolean NOT NULL DEFAULT false;
UPDATE wakes SET chain_started_at = created_at;
ALTER TABLE wakes ALTER chain_started_at SET NOT NULL;
CREATE INDEX wakes_waiting_by_agent ON wakes (agent_id, issue_id) WHERE run_id IS NULL;

-- But for the last two, these follow from a run's wakes, and are kept here for admission.
ALTER TABLE runs
    ADD chain_id        uuid,
    ADD attempt         integer NOT NULL DEFAULT 1,
    ADD free            boolean NOT NULL DEFAULT false,
    ADD status_only     boolean NOT NULL DEFAULT false,
    ADD escalation_only boolean NOT NULL DEFAULT false,
    -- Its issue's limit on runs without progress neither counts it nor holds it.
    ADD spares_issue    boolean NOT NULL DEFAULT false,
    ADD account         text,
    -- When a loop breaker's hold on it was put in the log.
    ADD held_at         timestamptz;
UPDATE runs SET chain_id = (SELECT chain_id FROM wakes WHERE run_id = runs.id ORDER BY weight DESC, seq DESC LIMIT 1);
CREATE INDEX runs_by_chain ON runs (chain_id, seq);
CREATE INDEX comments_by_run ON comments (created_by_run_id) WHERE created_by_run_id IS NOT NULL;

-- All that descends from one outside trigger. The row is made by its first run.
CREATE TABLE chains (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL REFERENCES companies,
    issue_id   uuid,
    runs       integer NOT NULL,
    -- Null means the company's.
    allowance  integer,
    created_at timestamptz NOT NULL,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id)
);
CREATE INDEX chains_by_issue ON chains (issue_id);

-- An account is the instance's, since companies can share a login. Each change to a row is one statement.
CREATE TABLE account_holds (
    id           uuid NOT NULL UNIQUE,
    account      text PRIMARY KEY,
    error_code   text NOT NULL,
    detail       text NOT NULL,
    held_until   timestamptz NOT NULL,
    is_stated    boolean NOT NULL,
    -- How many times in a row the limit was met: once, and then by each probe.
    strikes      integer NOT NULL,
    probe_run_id uuid,
    created_at   timestamptz NOT NULL
);

-- Rows on which a background loop has failed. It leaves them alone for a while, and health names them.
CREATE TABLE set_aside (
    id       uuid NOT NULL,
    task     text NOT NULL,
    error    text NOT NULL,
    failures integer NOT NULL,
    retry_at timestamptz NOT NULL,
    PRIMARY KEY (id, task)
);
