-- Every scope that an agent's spend on an issue, or on none, counts against. A report may name three more.
-- A run that answers a mention also works for the issue that the mentioning run was on.
-- These are loops, since a recursive query sets up hash tables for thousands of rows, and takes ten times as long.
CREATE OR REPLACE FUNCTION scopes_of(
    agent uuid, issue uuid, run uuid = NULL, project uuid = NULL, goal uuid = NULL, code text = NULL
) RETURNS uuid[] LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    scopes uuid[] := ARRAY[
        scope_key('agent', agent::text), scope_key('project', project::text), scope_key('billing_code', code)];
    -- Each of these grows at its end while it is walked.
    managers uuid[] := array_remove(ARRAY[agent], NULL);
    askers uuid[] := array_remove(ARRAY[run], NULL);
    line uuid[] := array_remove(ARRAY[issue], NULL);
    aims uuid[] := array_remove(ARRAY[goal], NULL);
    place integer;
    above uuid;
    found_row record;
BEGIN
    place := 1;
    WHILE place <= cardinality(managers) LOOP
        SELECT reports_to, company_id INTO found_row FROM agents WHERE id = managers[place];
        scopes := scopes || ARRAY[
            scope_key('team', managers[place]::text), scope_key('company', found_row.company_id::text)];
        managers := with_new(managers, found_row.reports_to);
        place := place + 1;
    END LOOP;

    place := 1;
    WHILE place <= cardinality(askers) LOOP
        FOR found_row IN
            SELECT caused_by_run_id AS id, (SELECT issue_id FROM runs WHERE id = w.caused_by_run_id)
            FROM wakes w WHERE run_id = askers[place] AND reason = 'issue_comment_mentioned'
        LOOP
            askers := with_new(askers, found_row.id);
            line := with_new(line, found_row.issue_id);
        END LOOP;
        place := place + 1;
    END LOOP;

    place := 1;
    WHILE place <= cardinality(line) LOOP
        SELECT id, parent_id, requested_for_issue_id, project_id, billing_code,
            coalesce(own_goal_id, inherited_goal(parent_id, project_id), inherited_goal(requested_for_issue_id, NULL),
                company_goal(company_id)) AS goal_id
        INTO found_row FROM issues WHERE id = line[place];
        scopes := scopes || ARRAY[scope_key('issue', found_row.id::text),
            scope_key('project', found_row.project_id::text), scope_key('billing_code', found_row.billing_code)];
        line := with_new(line, found_row.parent_id);
        line := with_new(line, found_row.requested_for_issue_id);
        aims := with_new(aims, found_row.goal_id);
        place := place + 1;
    END LOOP;

    place := 1;
    WHILE place <= cardinality(aims) LOOP
        SELECT parent_id INTO above FROM goals WHERE id = aims[place];
        scopes := scopes || scope_key('goal', aims[place]::text);
        aims := with_new(aims, above);
        place := place + 1;
    END LOOP;

    RETURN array(SELECT DISTINCT scope FROM unnest(scopes) scope WHERE scope IS NOT NULL);
END $$;

CREATE FUNCTION with_new(ids uuid[], id uuid) RETURNS uuid[] LANGUAGE sql IMMUTABLE
RETURN CASE WHEN id IS NULL OR id = ANY(ids) THEN ids ELSE ids || id END;

-- The server that has the workspace's files. Null until one has taken it. It may have no row in `hosts`.
ALTER TABLE workspaces ADD host_id uuid;
