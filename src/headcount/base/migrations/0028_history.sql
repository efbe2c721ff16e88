-- Caches that keep a read from growing with history. `doctor` recounts each of them.

-- The ledger, added up for entries that differ only in their issue, run and time. Each entry is in three rows:
-- one of its `month`, one of its `day`, and one of its `whole_day`, which tells only providers apart.
CREATE TABLE spend_totals (
    company_id          uuid NOT NULL REFERENCES companies,
    layer               text NOT NULL CHECK (layer IN ('month', 'day', 'whole_day')),
    starts_on           date NOT NULL,
    -- Of the next eleven columns, which together may be too long for an index.
    digest              uuid NOT NULL,
    provider            text NOT NULL,
    agent_id            uuid,
    project_id          uuid,
    goal_id             uuid,
    requester_agent_id  uuid,
    billing_code        text,
    biller              text,
    billing_type        text,
    model               text,
    kind                text,
    -- Without those of issues.
    scopes              uuid[],
    cost_micros         bigint NOT NULL,
    billed_micros       bigint,
    list_micros         bigint,
    input_tokens        bigint NOT NULL,
    cached_input_tokens bigint NOT NULL,
    cache_write_tokens  bigint NOT NULL,
    output_tokens       bigint NOT NULL,
    event_count         bigint NOT NULL,
    unpriced_events     bigint NOT NULL,
    estimated_micros    bigint NOT NULL,
    simulated_micros    bigint NOT NULL,
    PRIMARY KEY (company_id, layer, starts_on, digest)
);

-- The ledger by month for each run, each issue, and each issue with all that was done for it.
CREATE TABLE spend_rankings (
    company_id          uuid NOT NULL REFERENCES companies,
    layer               text NOT NULL CHECK (layer IN ('run', 'issue', 'subtree')),
    starts_on           date NOT NULL,
    -- Null for what was spent outside any.
    subject_id          uuid,
    cost_micros         bigint NOT NULL,
    billed_micros       bigint,
    list_micros         bigint,
    input_tokens        bigint NOT NULL,
    cached_input_tokens bigint NOT NULL,
    cache_write_tokens  bigint NOT NULL,
    output_tokens       bigint NOT NULL,
    event_count         bigint NOT NULL,
    unpriced_events     bigint NOT NULL,
    estimated_micros    bigint NOT NULL,
    simulated_micros    bigint NOT NULL
);

CREATE TEMP VIEW entries AS
    SELECT e.*, CASE WHEN cost_status = 'unpriced' AND priced.id IS NULL THEN 1 ELSE 0 END AS unpriced_events,
        CASE WHEN cost_status = 'estimated' AND priced.id IS NULL THEN cost_micros ELSE 0 END AS estimated_micros,
        CASE WHEN cost_status = 'simulated' THEN cost_micros ELSE 0 END AS simulated_micros
    FROM cost_events e LEFT JOIN (
        SELECT DISTINCT corrects_id AS id FROM cost_events
        WHERE corrects_id IS NOT NULL AND coalesce(billed_micros, list_micros) IS NOT NULL) priced USING (id);

CREATE TEMP TABLE alike AS
    SELECT company_id, (occurred_at AT TIME ZONE 'UTC')::date AS day, issue_id, provider, agent_id, project_id, goal_id, requester_agent_id,
        billing_code, biller, billing_type, model, kind, scopes, sum(cost_micros) AS cost_micros,
        sum(billed_micros) AS billed_micros, sum(list_micros) AS list_micros, sum(input_tokens) AS input_tokens,
        sum(cached_input_tokens) AS cached_input_tokens, sum(cache_write_tokens) AS cache_write_tokens,
        sum(output_tokens) AS output_tokens, count(*) AS event_count, sum(unpriced_events) AS unpriced_events,
        sum(estimated_micros) AS estimated_micros, sum(simulated_micros) AS simulated_micros
    FROM entries GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14;
ANALYZE alike;

INSERT INTO spend_totals
    SELECT company_id, layer, starts_on, md5((provider, agent_id, project_id, goal_id, requester_agent_id, billing_code,
            biller, billing_type, model, kind, kept)::text)::uuid,
        provider, agent_id, project_id, goal_id, requester_agent_id, billing_code, biller, billing_type, model, kind, kept,
        sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens),
        sum(cache_write_tokens), sum(output_tokens), sum(event_count), sum(unpriced_events), sum(estimated_micros),
        sum(simulated_micros)
    FROM (
        SELECT *, array(
            SELECT scope FROM unnest(scopes) scope
            WHERE NOT EXISTS (SELECT FROM issues WHERE scope_key('issue', id::text) = scope OFFSET 0) ORDER BY scope
        ) AS kept FROM alike OFFSET 0
    ) alike, LATERAL (VALUES ('month', date_trunc('month', day)::date), ('day', day)) span (layer, starts_on)
    GROUP BY 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15;
INSERT INTO spend_totals
    SELECT company_id, 'whole_day', day, md5((provider, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::text)::uuid,
        provider, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens),
        sum(cache_write_tokens), sum(output_tokens), sum(event_count), sum(unpriced_events), sum(estimated_micros),
        sum(simulated_micros)
    FROM alike GROUP BY company_id, day, provider;

INSERT INTO spend_rankings
    SELECT company_id, 'run', date_trunc('month', occurred_at AT TIME ZONE 'UTC'), run_id,
        sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens),
        sum(cache_write_tokens), sum(output_tokens), count(*), sum(unpriced_events), sum(estimated_micros),
        sum(simulated_micros)
    FROM entries GROUP BY 3, 1, 4;
INSERT INTO spend_rankings
    SELECT company_id, layer, date_trunc('month', day)::date, subject_id,
        sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens),
        sum(cache_write_tokens), sum(output_tokens), sum(event_count), sum(unpriced_events), sum(estimated_micros),
        sum(simulated_micros)
    FROM alike, LATERAL (
        SELECT 'issue', issue_id
        UNION ALL SELECT 'subtree', NULL WHERE issue_id IS NULL
        UNION ALL SELECT 'subtree', id FROM issues WHERE scope_key('issue', id::text) = ANY(alike.scopes)
    ) subject (layer, subject_id) GROUP BY 3, 2, 1, 4;
DROP TABLE alike;
DROP VIEW entries;
ALTER TABLE spend_rankings ADD UNIQUE NULLS NOT DISTINCT (company_id, layer, subject_id, starts_on);
CREATE INDEX spend_rankings_highest_first ON spend_rankings (company_id, layer, starts_on, cost_micros DESC);

-- How many issues are done. The others are counted when asked for.
CREATE TABLE done_counts (
    company_id uuid PRIMARY KEY REFERENCES companies,
    issues     bigint NOT NULL
);
INSERT INTO done_counts SELECT company_id, count(*) FROM issues WHERE status = 'done' GROUP BY 1;
CREATE FUNCTION count_done() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF NEW.status = 'done' THEN
        INSERT INTO done_counts VALUES (NEW.company_id, 1)
            ON CONFLICT (company_id) DO UPDATE SET issues = done_counts.issues + 1;
    ELSE
        UPDATE done_counts SET issues = issues - 1 WHERE company_id = OLD.company_id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER count_new_done AFTER INSERT ON issues FOR EACH ROW WHEN (NEW.status = 'done') EXECUTE FUNCTION count_done();
CREATE TRIGGER count_done AFTER UPDATE OF status ON issues
    FOR EACH ROW WHEN ((OLD.status = 'done') <> (NEW.status = 'done')) EXECUTE FUNCTION count_done();
CREATE TRIGGER count_deleted_done AFTER DELETE ON issues
    FOR EACH ROW WHEN (OLD.status = 'done') EXECUTE FUNCTION count_done();

-- Runs that really ran, by the UTC day on which they ended. Such a run is deleted only with its company.
CREATE TABLE run_counts (
    company_id uuid NOT NULL REFERENCES companies,
    day        date NOT NULL,
    status     text NOT NULL,
    error_code text,
    runs       bigint NOT NULL,
    UNIQUE NULLS NOT DISTINCT (company_id, day, status, error_code)
);
INSERT INTO run_counts SELECT company_id, (finished_at AT TIME ZONE 'UTC')::date, status, error_code, count(*) FROM runs
    WHERE started_at IS NOT NULL AND finished_at IS NOT NULL GROUP BY 1, 2, 3, 4;
CREATE FUNCTION count_run() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO run_counts
        SELECT NEW.company_id, (finished_at AT TIME ZONE 'UTC')::date, status, error_code, sum(runs) FROM (VALUES
            (OLD.started_at, OLD.finished_at, OLD.status, OLD.error_code, -1),
            (NEW.started_at, NEW.finished_at, NEW.status, NEW.error_code, 1)
        ) change (started_at, finished_at, status, error_code, runs)
        WHERE started_at IS NOT NULL AND finished_at IS NOT NULL GROUP BY 2, 3, 4
        ON CONFLICT (company_id, day, status, error_code) DO UPDATE SET runs = run_counts.runs + excluded.runs;
    RETURN NULL;
END $$;
CREATE TRIGGER count_run AFTER INSERT OR UPDATE OF started_at, finished_at, status, error_code ON runs
    FOR EACH ROW WHEN (NEW.finished_at IS NOT NULL) EXECUTE FUNCTION count_run();

-- Indexes for lists.
CREATE INDEX issues_by_update ON issues (company_id, updated_at, issue_number);
-- Most runs succeed, and those are found at once without it.
CREATE INDEX runs_by_other_status ON runs (company_id, status, seq) WHERE status <> 'succeeded';
