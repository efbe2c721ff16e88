-- Where a project's work is done. One that is removed or pointed elsewhere is retired, since branches still name it.
CREATE TABLE workspaces (
    id              uuid PRIMARY KEY,
    company_id      uuid NOT NULL,
    project_id      uuid NOT NULL,
    name            text NOT NULL,
    kind            text NOT NULL CHECK (kind IN ('folder', 'repository')),
    -- With links resolved.
    cwd             text,
    -- The root of the user's repository, and the way from there to cwd.
    repository_path text,
    subfolder       text NOT NULL,
    repo_url        text CHECK (repo_url IS NOT NULL OR cwd IS NOT NULL),
    repo_ref        text CHECK ((repo_ref IS NOT NULL) = (kind = 'repository')),
    setup_command   text,
    copy_files      text[] NOT NULL,
    copy_from       text,
    dev_command     text,
    finish          text NOT NULL CHECK (finish IN ('merge', 'pull_request')),
    retired_at      timestamptz,
    created_at      timestamptz NOT NULL,
    updated_at      timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, project_id) REFERENCES projects (company_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX one_workspace ON workspaces (project_id) WHERE retired_at IS NULL;

-- An issue's branch and worktree in a repository. A plain folder has one row, with no issue, that all its issues share.
CREATE TABLE execution_workspaces (
    id                uuid PRIMARY KEY,
    company_id        uuid NOT NULL,
    seq               bigint GENERATED ALWAYS AS IDENTITY,
    workspace_id      uuid NOT NULL,
    issue_id          uuid,
    branch_name       text CHECK ((branch_name IS NULL) = (issue_id IS NULL)),
    -- Null while there is no folder.
    cwd               text,
    port              integer UNIQUE,
    -- The worktree as Headcount last knew it, from which a missing branch or folder is made again.
    kept_head         text,
    kept_files        text,
    -- The branch has work of its own, still to be delivered, when kept_files is another commit than this.
    start_commit      text,
    -- The issue has since got another parent or project, so this branch has the wrong history for further work.
    outdated          boolean NOT NULL DEFAULT false,
    -- No longer the issue's branch. The row stays for its worktree and its snapshots.
    retired           boolean NOT NULL DEFAULT false,
    delivery          text CHECK (delivery IN
        ('pending', 'awaiting_approval', 'conflict', 'failed', 'declined', 'merged', 'pushed', 'unchanged')),
    delivery_detail   text,
    delivery_since    timestamptz,
    -- What is, or was, to be delivered: head_commit, less what base_commit already had.
    base_commit       text,
    head_commit       text,
    approved_commit   text,
    conflicted_commit text,
    -- With secrets masked.
    conflicted_files  text[] NOT NULL DEFAULT '{}',
    pushed_commit     text,
    pull_request_url  text,
    clean_up_problem  text,
    -- A new one for each start.
    service_id        uuid,
    service_status    text NOT NULL DEFAULT 'stopped'
        CHECK (service_status IN ('starting', 'running', 'stopping', 'stopped', 'failed')),
    service_error     text,
    service_since     timestamptz,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    UNIQUE (company_id, id),
    FOREIGN KEY (company_id, workspace_id) REFERENCES workspaces (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id)
);
CREATE UNIQUE INDEX one_branch ON execution_workspaces (issue_id, workspace_id) NULLS NOT DISTINCT WHERE NOT retired;
CREATE INDEX execution_workspaces_in_order ON execution_workspaces (company_id, seq);
CREATE INDEX execution_workspaces_with_folders ON execution_workspaces (workspace_id) WHERE cwd IS NOT NULL;
CREATE INDEX execution_workspaces_serving ON execution_workspaces (id)
    WHERE service_status IN ('starting', 'running', 'stopping');
CREATE INDEX execution_workspaces_undelivered ON execution_workspaces (company_id)
    WHERE delivery IN ('pending', 'awaiting_approval', 'conflict', 'failed');

-- Work that was accepted and is not yet where others will find it.
CREATE VIEW undelivered AS
    SELECT e.id, e.company_id, e.workspace_id, e.issue_id, e.delivery, i.parent_id AS parent_issue_id
    FROM execution_workspaces e JOIN issues i ON i.id = e.issue_id
    WHERE e.delivery IN ('pending', 'awaiting_approval', 'conflict', 'failed');

-- A worktree's files at one moment, as a commit that a ref under refs/headcount keeps.
CREATE TABLE snapshots (
    id                     uuid PRIMARY KEY,
    company_id             uuid NOT NULL,
    seq                    bigint GENERATED ALWAYS AS IDENTITY,
    execution_workspace_id uuid NOT NULL,
    reason                 text NOT NULL CHECK (reason IN ('run', 'clean_up', 'restore')),
    run_id                 uuid UNIQUE CHECK ((run_id IS NOT NULL) = (reason = 'run')),
    -- A run's row is made when it starts, with the files that it found, and completed when it ends.
    files_before           text,
    -- No person was expected in the worktree then, and nothing there needed tidying.
    undoable               boolean NOT NULL DEFAULT false,
    head_commit            text,
    files_commit           text,
    created_at             timestamptz NOT NULL,
    updated_at             timestamptz NOT NULL,
    FOREIGN KEY (company_id, execution_workspace_id) REFERENCES execution_workspaces (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX snapshots_by_workspace ON snapshots (execution_workspace_id, seq);

ALTER TABLE runs ADD workspace_id uuid,
    ADD FOREIGN KEY (company_id, workspace_id) REFERENCES workspaces (company_id, id);

-- The line of a diff that a comment is about.
ALTER TABLE comments ADD anchor jsonb;
