-- More caches that keep a read from growing with history. `doctor` recounts each of them.

-- The ledger by the hour, for periods that start or end within a day.
CREATE TABLE hourly_spend (
    company_id          uuid NOT NULL REFERENCES companies,
    starts_at           timestamptz NOT NULL,
    provider            text NOT NULL,
    -- For tokens, or a correction of such an entry.
    is_usage            boolean NOT NULL,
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
    PRIMARY KEY (company_id, starts_at, provider, is_usage)
);

-- Two more layers of rankings: all that was spent on each `finished` issue, under the month in which it was done, and
-- each month's spend of each `failed` run. The view says what their rows should be.
ALTER TABLE spend_rankings DROP CONSTRAINT spend_rankings_layer_check,
    ADD CHECK (layer IN ('run', 'issue', 'subtree', 'finished', 'failed'));
CREATE VIEW outcome_rankings AS
    SELECT s.company_id, 'finished' AS layer, date_trunc('month', completed_at AT TIME ZONE 'UTC')::date AS starts_on,
        subject_id, sum(cost_micros)::bigint AS cost_micros, sum(billed_micros)::bigint AS billed_micros,
        sum(list_micros)::bigint AS list_micros, sum(input_tokens)::bigint AS input_tokens,
        sum(cached_input_tokens)::bigint AS cached_input_tokens, sum(cache_write_tokens)::bigint AS cache_write_tokens,
        sum(output_tokens)::bigint AS output_tokens, sum(event_count)::bigint AS event_count,
        sum(unpriced_events)::bigint AS unpriced_events, sum(estimated_micros)::bigint AS estimated_micros,
        sum(simulated_micros)::bigint AS simulated_micros
    FROM spend_rankings s JOIN issues i ON i.id = subject_id
    WHERE layer = 'issue' AND status = 'done' AND completed_at IS NOT NULL GROUP BY 1, 3, 4
    UNION ALL SELECT s.company_id, 'failed', starts_on, subject_id, cost_micros, billed_micros, list_micros, input_tokens,
        cached_input_tokens, cache_write_tokens, output_tokens, event_count, unpriced_events, estimated_micros,
        simulated_micros
    FROM spend_rankings s JOIN runs r ON r.id = subject_id WHERE layer = 'run' AND status IN ('failed', 'timed_out');

-- Those two layers, added up.
CREATE TABLE outcome_totals (
    company_id          uuid NOT NULL REFERENCES companies,
    layer               text NOT NULL CHECK (layer IN ('finished', 'failed')),
    starts_on           date NOT NULL,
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
    PRIMARY KEY (company_id, layer, starts_on, has_bill, has_list_price, is_priced)
);

CREATE FUNCTION add_outcome(r spend_rankings, sign int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO outcome_totals AS t VALUES (
        r.company_id, r.layer, r.starts_on, r.billed_micros IS NOT NULL, r.list_micros IS NOT NULL,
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

-- Brings one issue or run up to date in its layer and in the totals.
CREATE FUNCTION count_outcome(company uuid, outcome text, subject uuid) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ranking spend_rankings;
BEGIN
    FOR ranking IN DELETE FROM spend_rankings WHERE (company_id, layer, subject_id) = (company, outcome, subject) RETURNING * LOOP
        PERFORM add_outcome(ranking, -1);
    END LOOP;
    FOR ranking IN INSERT INTO spend_rankings
        SELECT * FROM outcome_rankings WHERE (company_id, layer, subject_id) = (company, outcome, subject) RETURNING *
    LOOP
        PERFORM add_outcome(ranking, 1);
    END LOOP;
END $$;

-- Each run that has an entry, beside its agent's usual. The key keeps an agent's runs together and in order.
CREATE TABLE run_costs (
    company_id   uuid NOT NULL REFERENCES companies,
    agent_id     uuid NOT NULL,
    run_seq      bigint NOT NULL,
    run_id       uuid NOT NULL,
    -- Use of a subscription counts at its list price.
    micros       bigint NOT NULL,
    -- The times of its earliest and latest entry.
    first_at     timestamptz NOT NULL,
    last_at      timestamptz NOT NULL,
    -- Null until the run starts, and where there are too few before it.
    usual_micros bigint,
    is_unusual   boolean NOT NULL GENERATED ALWAYS AS (
        usual_micros IS NOT NULL AND micros >= greatest(3 * usual_micros, usual_micros + 500000)) STORED,
    PRIMARY KEY (agent_id, run_seq)
);
CREATE INDEX unusual_runs ON run_costs (company_id, last_at) WHERE is_unusual;

-- A run's usual is the median of those of the 30 before it that have ended and cost something, if there are five. So
-- a change to one run can move only its own and that of the next 30.
CREATE FUNCTION judge_runs(agent uuid, from_seq bigint) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    UPDATE run_costs judged SET usual_micros = (
        SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY micros) FROM (
            SELECT seq, finished_at FROM runs WHERE agent_id = agent AND seq < judged.run_seq AND started_at IS NOT NULL
            ORDER BY seq DESC LIMIT 30
        ) earlier, LATERAL (SELECT micros FROM run_costs WHERE agent_id = agent AND run_seq = seq OFFSET 0) spent
        WHERE finished_at IS NOT NULL AND micros > 0 HAVING count(*) >= 5)
    WHERE agent_id = agent AND run_seq = ANY(array(
        SELECT seq FROM runs WHERE agent_id = agent AND seq >= from_seq AND started_at IS NOT NULL ORDER BY seq LIMIT 31));
END $$;

-- For a new entry that is in the rankings of its issue and its run already.
CREATE FUNCTION count_charge(entry uuid) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    e record;
BEGIN
    SELECT c.company_id, c.issue_id, c.run_id, occurred_at, r.agent_id, r.seq, r.status, r.finished_at,
        coalesce(CASE billing_type WHEN 'subscription_included' THEN list_micros ELSE cost_micros END, 0) AS micros,
        (SELECT status = 'done' FROM issues WHERE id = c.issue_id) AS is_done
    INTO e FROM cost_events c LEFT JOIN runs r ON r.id = c.run_id WHERE c.id = entry;
    IF e.is_done THEN
        PERFORM count_outcome(e.company_id, 'finished', e.issue_id);
    END IF;
    IF e.run_id IS NULL THEN
        RETURN;
    ELSIF e.status IN ('failed', 'timed_out') THEN
        PERFORM count_outcome(e.company_id, 'failed', e.run_id);
    END IF;
    UPDATE run_costs SET micros = micros + e.micros, first_at = least(first_at, e.occurred_at),
        last_at = greatest(last_at, e.occurred_at) WHERE agent_id = e.agent_id AND run_seq = e.seq;
    IF NOT FOUND THEN
        INSERT INTO run_costs VALUES (e.company_id, e.agent_id, e.seq, e.run_id, e.micros, e.occurred_at, e.occurred_at);
        PERFORM judge_runs(e.agent_id, e.seq);
    ELSIF e.finished_at IS NOT NULL THEN
        PERFORM judge_runs(e.agent_id, e.seq + 1);
    END IF;
END $$;

CREATE FUNCTION count_run_costs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    latest bigint := (SELECT max(run_seq) FROM run_costs WHERE agent_id = NEW.agent_id);
    -- A run's end leaves its own usual as it was.
    from_seq bigint := NEW.seq + (OLD.started_at IS NOT NULL)::int;
BEGIN
    IF latest >= from_seq THEN
        PERFORM judge_runs(NEW.agent_id, from_seq);
    END IF;
    IF latest >= NEW.seq AND (OLD.status IN ('failed', 'timed_out')) <> (NEW.status IN ('failed', 'timed_out')) THEN
        PERFORM count_outcome(NEW.company_id, 'failed', NEW.id);
    END IF;
    RETURN NULL;
END $$;
-- A run starts and ends only with a change of status.
CREATE TRIGGER count_run_costs AFTER UPDATE OF status ON runs FOR EACH ROW EXECUTE FUNCTION count_run_costs();

-- Issues that are not cancelled, by their project and by where their goal comes from. A change to the goals of a
-- project or of the company moves no row.
DROP TABLE done_counts;
DROP FUNCTION count_done CASCADE;
CREATE TABLE issue_counts (
    company_id    uuid NOT NULL REFERENCES companies,
    project_id    uuid,
    -- The nearest that is set on the issue or above it.
    goal_id       uuid,
    -- Without one, the projects from the top of its tree down to it. The first that has a goal decides.
    goal_projects uuid[] NOT NULL,
    issues        bigint NOT NULL,
    done          bigint NOT NULL,
    CONSTRAINT issue_counts_key UNIQUE NULLS NOT DISTINCT (company_id, project_id, goal_id, goal_projects)
);

CREATE FUNCTION goal_source(parent uuid, project uuid, INOUT goal uuid, OUT projects uuid[]) LANGUAGE plpgsql STABLE AS $$ BEGIN
    projects := '{}';
    WHILE goal IS NULL LOOP
        IF project IS NOT NULL THEN
            projects := project || array_remove(projects, project);
        END IF;
        IF parent IS NULL THEN
            RETURN;
        END IF;
        SELECT own_goal_id, project_id, parent_id INTO goal, project, parent FROM issues WHERE id = parent;
    END LOOP;
    projects := '{}';
END $$;

-- Moves the counts of an issue and all below it. One statement must not move two issues of the same line.
CREATE FUNCTION count_move(was issues, moved issues) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    WITH RECURSIVE below (sign, id, status, project_id, goal, projects) AS (
        SELECT sign, (top).id, (top).status, (top).project_id, goal, projects
        FROM (VALUES (-1, was), (1, moved)) side (sign, top), goal_source((top).parent_id, (top).project_id, (top).own_goal_id)
        UNION ALL SELECT sign, i.id, i.status, i.project_id, coalesce(i.own_goal_id, goal), CASE
            WHEN coalesce(i.own_goal_id, goal) IS NOT NULL THEN '{}'
            WHEN i.project_id IS NULL OR i.project_id = ANY(projects) THEN projects ELSE projects || i.project_id END
        FROM below, LATERAL (SELECT * FROM issues WHERE parent_id = below.id OFFSET 0) i)
    INSERT INTO issue_counts AS t
        SELECT moved.company_id, project_id, goal, projects, sum(sign), sum(sign * (status = 'done')::int)
        FROM below WHERE status <> 'cancelled' GROUP BY 2, 3, 4
    ON CONFLICT ON CONSTRAINT issue_counts_key DO UPDATE SET issues = t.issues + excluded.issues, done = t.done + excluded.done;
END $$;

CREATE FUNCTION count_issue() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    issue issues := coalesce(NEW, OLD);
    added int := (NEW.status <> 'cancelled' IS TRUE)::int - (OLD.status <> 'cancelled' IS TRUE)::int;
    finished int := (NEW.status = 'done' IS TRUE)::int - (OLD.status = 'done' IS TRUE)::int;
    source record;
BEGIN
    IF TG_OP = 'UPDATE' AND (OLD.parent_id, OLD.project_id, OLD.own_goal_id)
        IS DISTINCT FROM (NEW.parent_id, NEW.project_id, NEW.own_goal_id)
    THEN
        PERFORM count_move(OLD, NEW);
    ELSIF added <> 0 OR finished <> 0 THEN
        source := goal_source(issue.parent_id, issue.project_id, issue.own_goal_id);
        INSERT INTO issue_counts AS t VALUES (issue.company_id, issue.project_id, source.goal, source.projects, added, finished)
        ON CONFLICT ON CONSTRAINT issue_counts_key DO UPDATE SET issues = t.issues + added, done = t.done + finished;
    END IF;
    IF TG_OP = 'UPDATE' AND (finished <> 0 OR OLD.completed_at IS DISTINCT FROM NEW.completed_at) THEN
        IF EXISTS (SELECT FROM spend_rankings WHERE (company_id, layer, subject_id) = (NEW.company_id, 'issue', NEW.id)) THEN
            PERFORM count_outcome(NEW.company_id, 'finished', NEW.id);
        END IF;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER count_issue AFTER INSERT OR UPDATE OF status, completed_at, parent_id, project_id, own_goal_id ON issues
    FOR EACH ROW EXECUTE FUNCTION count_issue();
CREATE TRIGGER count_deleted_issue AFTER DELETE ON issues FOR EACH ROW
    WHEN (current_setting('headcount.deleting_company', true) IS DISTINCT FROM OLD.company_id::text)
    EXECUTE FUNCTION count_issue();

-- An agent's issues are too thinly spread to be found by walking the company's list.
CREATE INDEX assigned_issues_in_list_order ON issues (assignee_agent_id, priority_rank, updated_at DESC, issue_number DESC)
    WHERE assignee_agent_id IS NOT NULL;

-- What has happened so far.
INSERT INTO hourly_spend
    SELECT company_id, date_trunc('hour', occurred_at, 'UTC'), provider,
        CASE kind WHEN 'correction' THEN (SELECT kind FROM cost_events WHERE id = e.corrects_id) ELSE kind END = 'usage',
        sum(cost_micros), sum(billed_micros), sum(list_micros), sum(input_tokens), sum(cached_input_tokens),
        sum(cache_write_tokens), sum(output_tokens), count(*),
        count(*) FILTER (WHERE cost_status = 'unpriced' AND priced.id IS NULL),
        coalesce(sum(cost_micros) FILTER (WHERE cost_status = 'estimated' AND priced.id IS NULL), 0),
        coalesce(sum(cost_micros) FILTER (WHERE cost_status = 'simulated'), 0)
    FROM cost_events e LEFT JOIN (
        SELECT DISTINCT corrects_id AS id FROM cost_events
        WHERE corrects_id IS NOT NULL AND coalesce(billed_micros, list_micros) IS NOT NULL) priced USING (id)
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 2;

INSERT INTO spend_rankings SELECT * FROM outcome_rankings ORDER BY 1, 2, 3;
INSERT INTO outcome_totals
    SELECT company_id, layer, starts_on, billed_micros IS NOT NULL, list_micros IS NOT NULL,
        cost_micros > 0 OR unpriced_events = 0, count(*), sum(cost_micros), sum(billed_micros), sum(list_micros),
        sum(input_tokens), sum(cached_input_tokens), sum(cache_write_tokens), sum(output_tokens), sum(event_count),
        sum(unpriced_events), sum(estimated_micros), sum(simulated_micros)
    FROM spend_rankings WHERE layer IN ('finished', 'failed') GROUP BY 1, 2, 3, 4, 5, 6;

INSERT INTO run_costs
    SELECT company_id, agent_id, seq, id, micros, first_at, last_at, CASE WHEN has_started AND cardinality(samples) >= 5
        THEN (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY sample) FROM unnest(samples) sample) END
    FROM (
        SELECT company_id, agent_id, seq, id, micros, first_at, last_at, started_at IS NOT NULL AS has_started,
            array_agg(micros) FILTER (WHERE micros > 0 AND finished_at IS NOT NULL) OVER (
                PARTITION BY agent_id, started_at IS NOT NULL ORDER BY seq ROWS BETWEEN 30 PRECEDING AND 1 PRECEDING) AS samples
        FROM runs LEFT JOIN (
            SELECT run_id AS id, min(occurred_at) AS first_at, max(occurred_at) AS last_at,
                coalesce(sum(CASE billing_type WHEN 'subscription_included' THEN list_micros ELSE cost_micros END), 0)::bigint
                    AS micros
            FROM cost_events GROUP BY run_id) spent USING (id)
    ) sampled WHERE micros IS NOT NULL ORDER BY seq;

INSERT INTO issue_counts
    SELECT company_id, project_id, goal, projects, count(*), count(*) FILTER (WHERE status = 'done')
    FROM issues, goal_source(parent_id, project_id, own_goal_id) WHERE status <> 'cancelled' GROUP BY 1, 2, 3, 4;
