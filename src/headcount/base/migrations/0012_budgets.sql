-- The issue that an agent was working on when it asked for this one, where its parent does not say so, and that agent.
ALTER TABLE issues
    ADD requested_for_issue_id uuid,
    ADD requester_agent_id     uuid,
    ADD FOREIGN KEY (company_id, requested_for_issue_id) REFERENCES issues (company_id, id)
        ON DELETE SET NULL (requested_for_issue_id),
    ADD FOREIGN KEY (company_id, requester_agent_id) REFERENCES agents (company_id, id);
UPDATE issues SET requester_agent_id = created_by_agent_id;
CREATE INDEX issues_by_request ON issues (requested_for_issue_id) WHERE requested_for_issue_id IS NOT NULL;

-- A company's oldest open goal of level `company`, preferring a root and then an active one.
CREATE FUNCTION company_goal(company uuid) RETURNS uuid LANGUAGE plpgsql STABLE AS $$ BEGIN
    RETURN (SELECT id FROM goals WHERE company_id = company AND level = 'company' AND status IN ('planned', 'active')
        ORDER BY parent_id IS NOT NULL, status <> 'active', seq LIMIT 1);
END $$;

-- Names what a budget can cover, such as ('team', a manager's id). Each ledger entry has several, so they are short.
CREATE FUNCTION scope_key(kind text, id text) RETURNS uuid LANGUAGE sql IMMUTABLE RETURN md5(kind || ':' || id)::uuid;

-- An issue and all that it is done for: its parents, and the issues on which it or they were asked for.
CREATE FUNCTION request_line(issue uuid) RETURNS SETOF issues LANGUAGE sql STABLE AS $$
    WITH RECURSIVE line (id) AS (
        SELECT issue
        UNION SELECT unnest(ARRAY[i.parent_id, i.requested_for_issue_id]) FROM line JOIN issues i USING (id)
    ) SELECT i.* FROM line, LATERAL (SELECT * FROM issues WHERE id = line.id OFFSET 0) i
$$;

-- Planning this and the next afresh for each call would take longer than running them.
-- What spend on an issue is put down to. Where it names none itself, the newest issue that it is done for decides.
CREATE FUNCTION attribution_of(
    issue uuid, OUT project_id uuid, OUT goal_id uuid, OUT billing_code text, OUT requester_agent_id uuid
) LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    SELECT coalesce(i.project_id, line.project_id),
        coalesce(i.own_goal_id, inherited_goal(i.parent_id, i.project_id),
            inherited_goal(i.requested_for_issue_id, NULL), company_goal(i.company_id)),
        coalesce(i.billing_code, line.billing_code), i.requester_agent_id
    INTO project_id, goal_id, billing_code, requester_agent_id
    FROM issues i, (
        SELECT (array_agg(l.project_id ORDER BY issue_number DESC) FILTER (WHERE l.project_id IS NOT NULL))[1] AS project_id,
            (array_agg(l.billing_code ORDER BY issue_number DESC) FILTER (WHERE l.billing_code IS NOT NULL))[1] AS billing_code
        FROM request_line(issue) l
    ) line WHERE i.id = issue;
END $$;

-- Every scope that an agent's spend on an issue, or on none, counts against. A report may name three more.
-- A run that answers a mention also works for the issue that the mentioning run was on.
CREATE FUNCTION scopes_of(
    agent uuid, issue uuid, run uuid = NULL, project uuid = NULL, goal uuid = NULL, code text = NULL
) RETURNS uuid[] LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    RETURN array(
        WITH RECURSIVE managers (id) AS (
            SELECT agent UNION SELECT a.reports_to FROM managers JOIN agents a USING (id)
        ), asking (run_id, issue_id) AS (
            SELECT run, issue UNION SELECT asker.* FROM asking, LATERAL (
                SELECT r.id, r.issue_id FROM wakes w JOIN runs r ON r.id = w.caused_by_run_id
                WHERE w.run_id = asking.run_id AND w.reason = 'issue_comment_mentioned' OFFSET 0) asker
        ), line AS (
            SELECT l.id, l.billing_code, l.project_id, coalesce(l.own_goal_id, inherited_goal(l.parent_id, l.project_id),
                inherited_goal(l.requested_for_issue_id, NULL), company_goal(l.company_id)) AS goal_id
            FROM (SELECT DISTINCT issue_id FROM asking WHERE issue_id IS NOT NULL) asked, request_line(issue_id) l
        ), aims (id) AS (
            SELECT goal UNION SELECT goal_id FROM line UNION SELECT g.parent_id FROM aims JOIN goals g USING (id)
        )
        SELECT DISTINCT scope_key(kind, id) FROM (
            SELECT 'company', company_id::text FROM agents WHERE id = agent
            UNION ALL SELECT 'agent', agent::text
            UNION ALL SELECT 'team', id::text FROM managers
            UNION ALL SELECT 'project', project::text
            UNION ALL SELECT 'project', project_id::text FROM line
            UNION ALL SELECT 'goal', id::text FROM aims
            UNION ALL SELECT 'issue', id::text FROM line
            UNION ALL SELECT 'billing_code', billing_code FROM line
            UNION ALL SELECT 'billing_code', code
        ) scope (kind, id) WHERE id IS NOT NULL);
END $$;

ALTER TABLE runs ADD scopes uuid[];
UPDATE runs SET scopes = scopes_of(agent_id, issue_id) WHERE started_at IS NOT NULL;

ALTER TABLE cost_events
    DROP CONSTRAINT cost_events_cost_micros_check,
    ADD UNIQUE (company_id, id),
    ADD kind               text NOT NULL DEFAULT 'usage' CHECK (kind IN ('usage', 'other', 'correction')),
    -- Each is null when it is not known. `cost_micros` is the first of them that is, and is what a money budget counts.
    ADD billed_micros      bigint,
    ADD list_micros        bigint,
    ADD requester_agent_id uuid,
    ADD corrects_id        uuid,
    ADD note               text,
    -- As they were when it was entered, so that moving an agent or an issue moves no past spend.
    ADD scopes             uuid[];
ALTER TABLE cost_events DISABLE TRIGGER append_only;
UPDATE cost_events SET scopes = scopes_of(agent_id, issue_id, NULL, project_id, goal_id, billing_code),
    list_micros = CASE WHEN cost_status <> 'unpriced' THEN cost_micros END,
    billed_micros = CASE WHEN cost_status <> 'unpriced' AND billing_type <> 'subscription_included' THEN cost_micros END;
ALTER TABLE cost_events ENABLE TRIGGER append_only;
ALTER TABLE cost_events
    ALTER scopes SET NOT NULL,
    ADD CHECK (kind = 'correction'
        OR cost_micros = coalesce(billed_micros, list_micros, 0) AND least(billed_micros, list_micros, 0) = 0),
    ADD CHECK ((kind = 'correction') = (corrects_id IS NOT NULL)),
    ADD FOREIGN KEY (company_id, corrects_id) REFERENCES cost_events (company_id, id),
    ADD FOREIGN KEY (company_id, requester_agent_id) REFERENCES agents (company_id, id);
CREATE INDEX cost_events_by_corrected ON cost_events (corrects_id) WHERE corrects_id IS NOT NULL;

-- A company's own price for a model, in micro-dollars for a million tokens.
CREATE TABLE model_prices (
    id                 uuid PRIMARY KEY,
    company_id         uuid NOT NULL REFERENCES companies,
    -- Null for any provider.
    provider           text,
    model              text NOT NULL,
    input_micros       bigint NOT NULL,
    cache_read_micros  bigint NOT NULL,
    cache_write_micros bigint NOT NULL,
    output_micros      bigint NOT NULL,
    created_at         timestamptz NOT NULL,
    updated_at         timestamptz NOT NULL,
    UNIQUE NULLS NOT DISTINCT (company_id, model, provider)
);

DROP VIEW exhausted_budgets;
-- In micro-dollars, tokens or runs.
ALTER TABLE budget_policies RENAME amount_micros TO amount;
ALTER TABLE budget_policies
    DROP scope_id,
    ADD scope_type  text CHECK (scope_type IN ('company', 'agent', 'team', 'project', 'goal', 'issue', 'billing_code')),
    ADD scope_id    text,
    ADD project_id  uuid,
    ADD goal_id     uuid,
    ADD issue_id    uuid,
    ADD metric      text NOT NULL DEFAULT 'billed_cents' CHECK (metric IN ('billed_cents', 'list_cents', 'tokens', 'runs')),
    ADD window_kind text NOT NULL DEFAULT 'calendar_month_utc'
        CHECK (window_kind IN ('calendar_day_utc', 'calendar_month_utc', 'lifetime', 'run')),
    -- The row stays, for its incidents and so that a default is not put back.
    ADD is_removed  boolean NOT NULL DEFAULT false CHECK (NOT (is_removed AND is_active)),
    ADD FOREIGN KEY (company_id, project_id) REFERENCES projects (company_id, id) ON DELETE CASCADE,
    ADD FOREIGN KEY (company_id, goal_id) REFERENCES goals (company_id, id) ON DELETE CASCADE,
    ADD FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE;
UPDATE budget_policies
    SET scope_type = CASE WHEN agent_id IS NULL THEN 'company' ELSE 'agent' END, scope_id = coalesce(agent_id, company_id);
ALTER TABLE budget_policies
    ALTER scope_type SET NOT NULL,
    ALTER scope_id SET NOT NULL,
    ADD scope uuid GENERATED ALWAYS AS (scope_key(scope_type, scope_id)) STORED,
    ADD UNIQUE (scope, company_id, metric, window_kind);
CREATE INDEX budget_policies_by_type ON budget_policies (company_id, scope_type);

-- Names one window of a policy. A cap for each run has none without a run.
CREATE FUNCTION budget_period(window_kind text, day date, run uuid) RETURNS text LANGUAGE sql STABLE RETURN CASE window_kind
    WHEN 'calendar_day_utc' THEN to_char(day, 'YYYY-MM-DD')
    WHEN 'calendar_month_utc' THEN to_char(day, 'YYYY-MM-01')
    WHEN 'lifetime' THEN 'lifetime'
    ELSE run::text END;

CREATE TABLE budget_usage (
    company_id uuid NOT NULL,
    policy_id  uuid NOT NULL,
    period     text NOT NULL,
    -- A cache of the ledger, or of the runs, written in the same transaction.
    used       bigint NOT NULL DEFAULT 0,
    -- What a person has allowed beyond the policy's amount, for this period only.
    extra      bigint NOT NULL DEFAULT 0,
    -- The limit under which the gateway found no room for a call. The budget counts as spent until that is raised.
    refused_at bigint NOT NULL DEFAULT 0,
    -- The least that the refused call could be made with.
    needed     bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (policy_id, period),
    FOREIGN KEY (company_id, policy_id) REFERENCES budget_policies (company_id, id) ON DELETE CASCADE
);
INSERT INTO budget_usage (company_id, policy_id, period, used)
    SELECT p.company_id, p.id, budget_period(p.window_kind, spend.month, NULL), spend.micros
    FROM budget_policies p JOIN monthly_spend spend ON spend.scope_id::text = p.scope_id;

-- Each policy as it stands on a day, and for a run. This is the only statement of when one is spent.
CREATE FUNCTION budgets_on(day date, run uuid) RETURNS TABLE (
    id uuid, company_id uuid, scope uuid, scope_type text, agent_id uuid, metric text, window_kind text,
    stops boolean, period text, used bigint, extra bigint, allowed bigint, is_spent boolean, needed bigint
) LANGUAGE sql STABLE AS $$
    SELECT p.id, p.company_id, p.scope, p.scope_type, p.agent_id, p.metric, p.window_kind,
        p.is_active AND p.hard_stop_enabled AND p.amount > 0, budget_period(p.window_kind, day, run),
        coalesce(u.used, 0), coalesce(u.extra, 0), p.amount + coalesce(u.extra, 0),
        p.is_active AND p.hard_stop_enabled AND p.amount > 0
            AND coalesce(greatest(u.used, u.refused_at) >= p.amount + u.extra, false),
        CASE WHEN u.refused_at >= p.amount + u.extra THEN u.needed ELSE 0 END
    FROM budget_policies p
    LEFT JOIN budget_usage u ON u.policy_id = p.id AND u.period = budget_period(p.window_kind, day, run)
$$;

-- What admission has set aside for a running run and the run has not used yet.
CREATE TABLE budget_holds (
    company_id uuid NOT NULL,
    policy_id  uuid NOT NULL,
    run_id     uuid NOT NULL,
    amount     bigint NOT NULL CHECK (amount >= 0),
    PRIMARY KEY (policy_id, run_id),
    FOREIGN KEY (company_id, policy_id) REFERENCES budget_policies (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX budget_holds_by_run ON budget_holds (run_id);
CREATE FUNCTION release_holds() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM budget_holds WHERE run_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER release_holds AFTER UPDATE OF finished_at ON runs FOR EACH ROW EXECUTE FUNCTION release_holds();

ALTER TABLE budget_incidents RENAME limit_micros TO amount_limit;
ALTER TABLE budget_incidents RENAME observed_micros TO amount_observed;
ALTER TABLE budget_incidents
    ADD period text,
    -- The run that reached a cap for each run.
    ADD run_id uuid,
    ADD FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id);
UPDATE budget_incidents SET period = budget_period('calendar_month_utc', month, NULL);
ALTER TABLE budget_incidents DROP month, ALTER period SET NOT NULL;
CREATE UNIQUE INDEX one_standing_incident ON budget_incidents (policy_id, period) WHERE status <> 'resolved';
CREATE INDEX budget_incidents_open ON budget_incidents (company_id) WHERE status = 'open';
CREATE INDEX budget_incidents_of_runs ON budget_incidents (company_id) WHERE run_id IS NOT NULL AND status <> 'resolved';
