ALTER TABLE instance
    -- How many daily backups are kept. With 0, none is made.
    ADD daily_backups    integer NOT NULL DEFAULT 7,
    -- Null keeps them for good.
    ADD run_log_days     integer DEFAULT 90,
    ADD daily_backup_at  timestamptz,
    ADD backup_failed_at timestamptz,
    ADD backup_error     text CHECK ((backup_error IS NULL) = (backup_failed_at IS NULL));

-- What a deleted company still has outside the database, until a server has removed it.
CREATE TABLE leftovers (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- In one host's home, or else in a bucket, which any server may clear.
    host_id     uuid REFERENCES hosts ON DELETE CASCADE,
    storage_url text CHECK ((storage_url IS NULL) <> (host_id IS NULL)),
    path        text NOT NULL CHECK (path !~ '(^|/)\.{0,2}(/|$)' AND path LIKE '%/%'),
    -- For a worktree of a user's repository, which has to forget it.
    worktree_id uuid,
    repository  text CHECK ((repository IS NULL) = (worktree_id IS NULL))
);

-- History goes only with its company. A transaction must say which that is, and is then held to its word.
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('headcount.deleting_company', true) <> '' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;

CREATE FUNCTION require_company_gone() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    company uuid := current_setting('headcount.deleting_company');
BEGIN
    IF EXISTS (SELECT FROM companies WHERE id = company)
        OR EXISTS (SELECT FROM deleted WHERE company_id IS DISTINCT FROM company) THEN
        RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER only_with_company AFTER DELETE ON activity
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION require_company_gone();
CREATE TRIGGER only_with_company AFTER DELETE ON cost_events
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION require_company_gone();
CREATE TRIGGER only_with_company AFTER DELETE ON review_steps
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION require_company_gone();
ALTER TABLE activity ENABLE ALWAYS TRIGGER only_with_company;
ALTER TABLE cost_events ENABLE ALWAYS TRIGGER only_with_company;

-- Without these, deleting a company would search each of these tables once for every run or issue.
CREATE INDEX wakes_by_cause ON wakes (caused_by_run_id) WHERE caused_by_run_id IS NOT NULL;
CREATE INDEX wakes_by_awaited_run ON wakes (after_run_id) WHERE after_run_id IS NOT NULL;
CREATE INDEX wakes_by_retried_run ON wakes (retry_of_run_id) WHERE retry_of_run_id IS NOT NULL;
CREATE INDEX issues_by_origin_run ON issues (origin_run_id) WHERE origin_run_id IS NOT NULL;
CREATE INDEX sessions_by_last_run ON sessions (last_run_id) WHERE last_run_id IS NOT NULL;
CREATE INDEX sessions_by_issue ON sessions (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX review_steps_by_run ON review_steps (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX escalations_by_run ON escalations (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX escalations_by_issue ON escalations (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX budget_incidents_by_run ON budget_incidents (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX budget_policies_by_issue ON budget_policies (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX tool_calls_by_owed_run ON tool_calls (owed_to_run_id) WHERE owed_to_run_id IS NOT NULL;
CREATE INDEX approvals_by_origin_issue ON approvals (origin_issue_id) WHERE origin_issue_id IS NOT NULL;
CREATE INDEX execution_workspaces_by_issue ON execution_workspaces (issue_id) WHERE issue_id IS NOT NULL;
