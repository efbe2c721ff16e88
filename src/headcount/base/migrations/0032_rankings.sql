-- Rankings and outcomes by day and by who spent on what, in place of those for one whole month.
DROP TABLE spend_rankings, outcome_totals CASCADE;

-- One more layer, for all time. It starts on the first day of 1970.
ALTER TABLE spend_totals DROP CONSTRAINT spend_totals_layer_check, ADD CHECK (layer IN ('ever', 'month', 'day', 'whole_day'));

-- From the sum of a subject's rows and their number. Raising it rewrites them all, so for several it rises in steps
-- of up to 3%, and for more than 64 it is the highest there is. An unknown amount ranks below nothing.
CREATE FUNCTION bound_of(amount numeric, parts bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN CASE WHEN parts > 64 THEN 9223372036854775807 WHEN amount IS NULL THEN -1 WHEN parts = 1 OR amount < 64 THEN amount
    ELSE amount::bigint | ((1::bigint << (floor(ln(amount::float8) / ln(2))::int - 5)) - 1) END;

-- The ledger by day for each run, each issue, and each issue with all that was done for it. The last two are
-- also kept by month, under its first day and with a digest of zeros.
CREATE TABLE spend_rankings (
    company_id          uuid NOT NULL REFERENCES companies,
    -- The company's own id for what was spent outside any.
    subject_id          uuid NOT NULL,
    -- Names the row of `spend_totals`, in the same month, that says who spent this and on what.
    digest              uuid NOT NULL,
    day                 date NOT NULL,
    month               date NOT NULL GENERATED ALWAYS AS (date_trunc('month', day::timestamp)) STORED,
    layer               text NOT NULL CHECK (layer IN ('run', 'issue', 'subtree', 'issue_month', 'subtree_month')),
    -- False for what a subtree spent below its top.
    is_own              boolean NOT NULL,
    -- No period or filter can leave the subject a higher cost or list price. The same in all its rows of a layer.
    cost_bound          bigint NOT NULL DEFAULT 9223372036854775807,
    list_bound          bigint NOT NULL DEFAULT 9223372036854775807,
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
    -- In the layer of issues, while the issue is done.
    finished_at         timestamptz
    -- A ranking reads the index alone only where the table has been vacuumed.
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.02);

CREATE FUNCTION bound_subject() RETURNS trigger LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    IF TG_OP = 'INSERT' OR NEW.cost_bound < 9223372036854775807 THEN
        WITH parts AS (
            SELECT ctid, cost_micros, list_micros FROM spend_rankings
            WHERE subject_id = NEW.subject_id AND layer = NEW.layer ORDER BY day LIMIT 65
        ), bounds AS (
            -- Without what is negative, since a filter can leave out the corrections that lower a cost.
            SELECT bound_of(sum(cost_micros * (cost_micros > 0)::int), count(*)) AS cost,
                bound_of(sum(list_micros * (list_micros > 0)::int), count(*)) AS list FROM parts)
        UPDATE spend_rankings SET cost_bound = cost, list_bound = list FROM bounds
        WHERE ctid = ANY(array(SELECT ctid FROM parts)) AND (cost_bound, list_bound) <> (cost, list);
    END IF;
    RETURN NULL;
END $$;

-- Only an issue with no entries of its own can be deleted.
CREATE FUNCTION forget_subtree() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM spend_rankings WHERE subject_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER forget_subtree AFTER DELETE ON issues FOR EACH ROW
    WHEN (current_setting('headcount.deleting_company', true) IS DISTINCT FROM OLD.company_id::text)
    EXECUTE FUNCTION forget_subtree();

CREATE VIEW counted_entries AS
    SELECT e.*, (occurred_at AT TIME ZONE 'UTC')::date AS day,
        (cost_status = 'unpriced' AND NOT is_priced_since)::int AS unpriced_events,
        CASE WHEN cost_status = 'estimated' AND NOT is_priced_since THEN cost_micros ELSE 0 END AS estimated_micros,
        CASE WHEN cost_status = 'simulated' THEN cost_micros ELSE 0 END AS simulated_micros
    FROM cost_events e, LATERAL (SELECT EXISTS (
        SELECT FROM cost_events WHERE corrects_id = e.id AND coalesce(billed_micros, list_micros) IS NOT NULL OFFSET 0
    ) AS is_priced_since) later;

-- The entries of runs that failed or timed out, added up where they differ only in their time of day. The view after it
-- says what its rows should be.
CREATE TABLE failed_spend (
    company_id          uuid NOT NULL REFERENCES companies,
    day                 date NOT NULL,
    run_id              uuid NOT NULL,
    issue_id            uuid,
    provider            text NOT NULL,
    agent_id            uuid NOT NULL,
    project_id          uuid,
    goal_id             uuid,
    requester_agent_id  uuid,
    billing_code        text,
    biller              text NOT NULL,
    billing_type        text NOT NULL,
    model               text NOT NULL,
    kind                text NOT NULL,
    scopes              uuid[] NOT NULL,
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
    -- The run has entries on another day too.
    spans_days          boolean NOT NULL
);
CREATE VIEW failed_spend_recount AS
    SELECT e.company_id, day, run_id, e.issue_id, provider, e.agent_id, e.project_id, e.goal_id, requester_agent_id,
        e.billing_code, biller, e.billing_type, e.model, e.kind, e.scopes, sum(e.cost_micros)::bigint AS cost_micros,
        sum(billed_micros)::bigint AS billed_micros, sum(list_micros)::bigint AS list_micros,
        sum(e.input_tokens)::bigint AS input_tokens, sum(e.cached_input_tokens)::bigint AS cached_input_tokens,
        sum(e.cache_write_tokens)::bigint AS cache_write_tokens, sum(e.output_tokens)::bigint AS output_tokens,
        count(*) AS event_count, sum(unpriced_events) AS unpriced_events,
        sum(estimated_micros)::bigint AS estimated_micros, sum(simulated_micros)::bigint AS simulated_micros,
        min(day) OVER run < max(day) OVER run AS spans_days
    FROM counted_entries e WHERE run_id IN (SELECT id FROM runs WHERE status IN ('failed', 'timed_out'))
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 WINDOW run AS (PARTITION BY run_id);

-- All that was spent on each `finished` issue, and by each `failed` run that has entries on one day only. A run with
-- more would be counted twice in the totals of days. The view after it says what its rows should be.
CREATE TABLE outcomes (
    company_id          uuid NOT NULL REFERENCES companies,
    layer               text NOT NULL CHECK (layer IN ('finished', 'failed')),
    subject_id          uuid NOT NULL,
    -- When the issue was done, or the start of the run's day.
    counts_at           timestamptz NOT NULL,
    -- Of its earliest entry.
    first_day           date NOT NULL,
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
    PRIMARY KEY (subject_id, layer)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.02);
CREATE VIEW outcomes_recount AS
    SELECT s.company_id, 'finished' AS layer, subject_id, completed_at AS counts_at, min(day) AS first_day,
        sum(cost_micros)::bigint AS cost_micros, sum(billed_micros)::bigint AS billed_micros,
        sum(list_micros)::bigint AS list_micros, sum(input_tokens)::bigint AS input_tokens,
        sum(cached_input_tokens)::bigint AS cached_input_tokens, sum(cache_write_tokens)::bigint AS cache_write_tokens,
        sum(output_tokens)::bigint AS output_tokens, sum(event_count)::bigint AS event_count,
        sum(unpriced_events)::bigint AS unpriced_events, sum(estimated_micros)::bigint AS estimated_micros,
        sum(simulated_micros)::bigint AS simulated_micros
    FROM spend_rankings s JOIN issues i ON i.id = subject_id
    WHERE layer = 'issue' AND status = 'done' AND completed_at IS NOT NULL GROUP BY 1, 3, 4
    UNION ALL SELECT company_id, 'failed', run_id, day::timestamp AT TIME ZONE 'UTC', day, sum(cost_micros)::bigint,
        sum(billed_micros)::bigint, sum(list_micros)::bigint, sum(input_tokens)::bigint, sum(cached_input_tokens)::bigint,
        sum(cache_write_tokens)::bigint, sum(output_tokens)::bigint, sum(event_count)::bigint,
        sum(unpriced_events)::bigint, sum(estimated_micros)::bigint, sum(simulated_micros)::bigint
    FROM failed_spend WHERE NOT spans_days GROUP BY 1, 3, 5;

-- Outcomes, added up by UTC day.
CREATE TABLE outcome_totals (
    company_id          uuid NOT NULL REFERENCES companies,
    layer               text NOT NULL CHECK (layer IN ('finished', 'failed')),
    day                 date NOT NULL,
    -- What is unknown is kept apart, so that a sum is unknown again when its last known part is taken away.
    has_bill            boolean NOT NULL,
    has_list_price      boolean NOT NULL,
    -- False where unpriced entries are the only cost.
    is_priced           boolean NOT NULL,
    -- How many issues or runs.
    subjects            bigint NOT NULL,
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
    PRIMARY KEY (company_id, layer, day, has_bill, has_list_price, is_priced)
);

CREATE FUNCTION add_outcome(r outcomes, sign int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO outcome_totals AS t VALUES (
        r.company_id, r.layer, r.counts_at AT TIME ZONE 'UTC', r.billed_micros IS NOT NULL, r.list_micros IS NOT NULL,
        r.cost_micros > 0 OR r.unpriced_events = 0, sign, r.cost_micros, r.billed_micros, r.list_micros, r.input_tokens,
        r.cached_input_tokens, r.cache_write_tokens, r.output_tokens, r.event_count, r.unpriced_events,
        r.estimated_micros, r.simulated_micros)
    ON CONFLICT ON CONSTRAINT outcome_totals_pkey DO UPDATE SET
        subjects = t.subjects + sign,
        cost_micros = t.cost_micros + sign * r.cost_micros,
        billed_micros = t.billed_micros + sign * r.billed_micros,
        list_micros = t.list_micros + sign * r.list_micros,
        input_tokens = t.input_tokens + sign * r.input_tokens,
        cached_input_tokens = t.cached_input_tokens + sign * r.cached_input_tokens,
        cache_write_tokens = t.cache_write_tokens + sign * r.cache_write_tokens,
        output_tokens = t.output_tokens + sign * r.output_tokens,
        event_count = t.event_count + sign * r.event_count,
        unpriced_events = t.unpriced_events + sign * r.unpriced_events,
        estimated_micros = t.estimated_micros + sign * r.estimated_micros,
        simulated_micros = t.simulated_micros + sign * r.simulated_micros;
END $$;

-- Brings one issue or run up to date in all that is kept of its outcome.
CREATE OR REPLACE FUNCTION count_outcome(company uuid, outcome text, subject uuid) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    counted outcomes;
BEGIN
    IF outcome = 'failed' THEN
        DELETE FROM failed_spend WHERE run_id = subject;
        INSERT INTO failed_spend SELECT * FROM failed_spend_recount WHERE run_id = subject;
    END IF;
    FOR counted IN DELETE FROM outcomes WHERE (subject_id, layer) = (subject, outcome) RETURNING * LOOP
        PERFORM add_outcome(counted, -1);
    END LOOP;
    INSERT INTO outcomes SELECT * FROM outcomes_recount WHERE (subject_id, layer) = (subject, outcome) RETURNING * INTO counted;
    IF FOUND THEN
        PERFORM add_outcome(counted, 1);
    END IF;
    IF outcome = 'finished' THEN
        UPDATE spend_rankings SET finished_at = counted.counts_at
        WHERE subject_id = subject AND layer = 'issue' AND finished_at IS DISTINCT FROM counted.counts_at;
    END IF;
END $$;

-- What has happened so far.
CREATE TEMP TABLE sorted_scopes AS
    SELECT scopes, kept, issue_ids FROM (SELECT DISTINCT scopes FROM cost_events) used, LATERAL (
        SELECT coalesce(array_agg(scope ORDER BY scope) FILTER (WHERE id IS NULL), '{}') AS kept,
            array_remove(array_agg(id), NULL) AS issue_ids
        FROM unnest(scopes) scope LEFT JOIN LATERAL (
            SELECT id FROM issues WHERE scope_key('issue', id::text) = scope OFFSET 0) named ON true) sorted;
ANALYZE sorted_scopes;
CREATE TEMP VIEW entries AS
    SELECT *, md5((provider, agent_id, project_id, goal_id, requester_agent_id, billing_code, biller, billing_type, model,
        kind, kept)::text)::uuid AS digest
    FROM counted_entries JOIN sorted_scopes USING (scopes);
CREATE TEMP TABLE alike AS
    SELECT company_id, day, issue_id, issue_ids, digest, provider, agent_id, project_id, goal_id, requester_agent_id,
        billing_code, biller, billing_type, model, kind, kept, sum(cost_micros) AS cost_micros,
        sum(billed_micros) AS billed_micros, sum(list_micros) AS list_micros, sum(input_tokens) AS input_tokens,
        sum(cached_input_tokens) AS cached_input_tokens, sum(cache_write_tokens) AS cache_write_tokens,
        sum(output_tokens) AS output_tokens, count(*) AS event_count, sum(unpriced_events) AS unpriced_events,
        sum(estimated_micros) AS estimated_micros, sum(simulated_micros) AS simulated_micros
    FROM entries GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16;

-- An issue that has since been deleted changes the digest of its entries, and both tables must have the same.
TRUNCATE spend_totals;
INSERT INTO spend_totals
    SELECT company_id, layer, starts_on, digest, provider, agent_id, project_id, goal_id, requester_agent_id, billing_code,
        biller, billing_type, model, kind, kept, sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens),
        sum(cached_input_tokens), sum(cache_write_tokens), sum(output_tokens), sum(event_count), sum(unpriced_events),
        sum(estimated_micros), sum(simulated_micros)
    FROM alike, LATERAL (
        VALUES ('ever', date 'epoch'), ('month', date_trunc('month', day::timestamp)::date), ('day', day)
    ) span (layer, starts_on) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 ORDER BY 1, 2, 3;
INSERT INTO spend_totals
    SELECT company_id, 'whole_day', day, md5((provider, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::text)::uuid,
        provider, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens),
        sum(cache_write_tokens), sum(output_tokens), sum(event_count), sum(unpriced_events), sum(estimated_micros),
        sum(simulated_micros)
    FROM alike GROUP BY company_id, day, provider;

INSERT INTO spend_rankings (company_id, subject_id, digest, day, layer, is_own, cost_micros, billed_micros, list_micros,
        input_tokens, cached_input_tokens, cache_write_tokens, output_tokens, event_count, unpriced_events,
        estimated_micros, simulated_micros, cost_bound, list_bound, finished_at)
    SELECT parts.*, bound_of(sum(cost * (cost > 0)::int) OVER whole, count(*) OVER whole),
        bound_of(sum(list * (list > 0)::int) OVER whole, count(*) OVER whole),
        CASE layer WHEN 'issue' THEN (SELECT completed_at FROM issues WHERE id = subject_id AND status = 'done') END
    FROM (
        SELECT company_id, coalesce(run_id, company_id) AS subject_id, digest, day, 'run' AS layer, true,
            sum(cost_micros) AS cost, sum(billed_micros), sum(list_micros) AS list, sum(input_tokens),
            sum(cached_input_tokens), sum(cache_write_tokens), sum(output_tokens), count(*), sum(unpriced_events),
            sum(estimated_micros), sum(simulated_micros)
        FROM entries GROUP BY 1, 2, 3, 4
        UNION ALL SELECT company_id, subject_id, span.digest, span.day, span.layer, is_own, sum(cost_micros),
            sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens), sum(cache_write_tokens),
            sum(output_tokens), sum(event_count), sum(unpriced_events), sum(estimated_micros), sum(simulated_micros)
        FROM alike, LATERAL (
            VALUES ('issue', coalesce(issue_id, company_id), true), ('subtree', coalesce(issue_id, company_id), true)
            UNION ALL SELECT 'subtree', unnest(array_remove(issue_ids, issue_id)), false
        ) subject (layer, subject_id, is_own), LATERAL (
            VALUES (layer, day, digest), (layer || '_month', date_trunc('month', day::timestamp)::date, uuid(repeat('0', 32)))
        ) span (layer, day, digest) GROUP BY 1, 2, 3, 4, 5, 6
    ) parts WINDOW whole AS (PARTITION BY subject_id, layer) ORDER BY day, company_id, subject_id;
DROP TABLE sorted_scopes, alike CASCADE;

INSERT INTO failed_spend SELECT * FROM failed_spend_recount ORDER BY day;
INSERT INTO outcomes SELECT * FROM outcomes_recount ORDER BY counts_at;
INSERT INTO outcome_totals
    SELECT company_id, layer, (counts_at AT TIME ZONE 'UTC')::date, billed_micros IS NOT NULL, list_micros IS NOT NULL,
        cost_micros > 0 OR unpriced_events = 0, count(*), sum(cost_micros), sum(billed_micros), sum(list_micros),
        sum(input_tokens), sum(cached_input_tokens), sum(cache_write_tokens), sum(output_tokens), sum(event_count),
        sum(unpriced_events), sum(estimated_micros), sum(simulated_micros)
    FROM outcomes GROUP BY 1, 2, 3, 4, 5, 6;

-- Indexes are quicker to build than to fill.
ALTER TABLE spend_rankings ADD PRIMARY KEY (subject_id, layer, day, digest, is_own);
CREATE INDEX spend_rankings_by_bound ON spend_rankings (company_id, layer, month, cost_bound, list_bound, subject_id)
    INCLUDE (digest, day, is_own, cost_micros, list_micros);
CREATE INDEX spend_rankings_by_digest ON spend_rankings (digest, layer, month);
CREATE INDEX spend_rankings_finished ON spend_rankings (digest, finished_at)
    INCLUDE (subject_id, cost_micros, billed_micros, list_micros, input_tokens, cached_input_tokens, cache_write_tokens,
        output_tokens, event_count, unpriced_events, estimated_micros, simulated_micros) WHERE finished_at IS NOT NULL;
CREATE TRIGGER bound_subject AFTER INSERT OR UPDATE OF cost_micros ON spend_rankings
    FOR EACH ROW EXECUTE FUNCTION bound_subject();
CREATE INDEX spend_totals_by_digest ON spend_totals (digest, starts_on) WHERE layer = 'day';
CREATE INDEX failed_spend_by_run ON failed_spend (run_id);
CREATE INDEX failed_spend_by_day ON failed_spend (company_id, day);
CREATE INDEX failed_spend_over_days ON failed_spend (company_id, day) WHERE spans_days;
CREATE INDEX outcomes_by_time ON outcomes (company_id, layer, counts_at) INCLUDE (cost_micros, unpriced_events);
CREATE INDEX finished_by_cost ON outcomes (company_id, date_trunc('month', counts_at AT TIME ZONE 'UTC'), cost_micros)
    INCLUDE (counts_at) WHERE layer = 'finished';
-- Most entries are reported and for tokens, so the others would be slow to find.
CREATE INDEX cost_events_by_other_status ON cost_events (company_id, cost_status, occurred_at) WHERE cost_status <> 'reported';
CREATE INDEX cost_events_by_other_kind ON cost_events (company_id, kind, occurred_at) WHERE kind <> 'usage';
