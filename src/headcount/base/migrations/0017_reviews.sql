ALTER TABLE projects ADD execution_policy jsonb, ADD checks jsonb NOT NULL DEFAULT '[]';
ALTER TABLE issues
    ADD execution_policy jsonb,
    ADD checks           jsonb NOT NULL DEFAULT '[]',
    -- The latest submission, with the stages and checks that were in force when it was made.
    ADD execution_state  jsonb,
    ADD CHECK (coalesce(execution_state->>'status' NOT IN ('checking', 'pending'), true) OR status = 'in_review');
CREATE INDEX issues_being_checked ON issues (company_id) WHERE execution_state->>'status' = 'checking';

-- The git tree of `kept_files`, which is the same for the same files whatever their commit.
ALTER TABLE execution_workspaces ADD kept_tree text;

-- Every step of a submission: handing in, each check, each verdict, a lapse and a waiver.
CREATE TABLE review_steps (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    issue_id   uuid NOT NULL,
    revision   integer NOT NULL,
    outcome    text NOT NULL,
    stage_id   text,
    stage_type text,
    -- The name of a check.
    name       text,
    -- A comment, a reason, or the end of a check's output.
    body       text,
    tree       text,
    agent_id   uuid,
    user_id    text REFERENCES users,
    run_id     uuid,
    created_at timestamptz NOT NULL,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX review_steps_by_issue ON review_steps (issue_id, seq);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON review_steps EXECUTE FUNCTION refuse_change();
