-- Questions for people.
CREATE TABLE interactions (
    id                  uuid PRIMARY KEY,
    company_id          uuid NOT NULL,
    seq                 bigint GENERATED ALWAYS AS IDENTITY,
    issue_id            uuid NOT NULL,
    kind                text NOT NULL,
    status              text NOT NULL DEFAULT 'pending',
    continuation_policy text NOT NULL,
    title               text,
    summary             text,
    -- The question on one line, for the inbox, `why` and the log.
    headline            text NOT NULL,
    payload             jsonb NOT NULL,
    -- The document whose next revision ends it.
    target_document_id  uuid,
    result              jsonb,
    -- The result in the words that the asker was told.
    answer              text,
    source_run_id       uuid,
    created_by_agent_id uuid,
    created_by_user_id  text REFERENCES users,
    resolved_by_user_id text REFERENCES users,
    resolved_at         timestamptz,
    created_at          timestamptz NOT NULL,
    updated_at          timestamptz NOT NULL,
    CHECK ((status = 'pending') = (resolved_at IS NULL)),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, created_by_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, source_run_id) REFERENCES runs (company_id, id) ON DELETE SET NULL (source_run_id),
    FOREIGN KEY (company_id, target_document_id) REFERENCES documents (company_id, id)
        ON DELETE SET NULL (target_document_id)
);
CREATE INDEX interactions_by_issue ON interactions (issue_id, seq);
CREATE INDEX interactions_open ON interactions (company_id, issue_id) WHERE status = 'pending';
CREATE INDEX interactions_by_document ON interactions (target_document_id) WHERE target_document_id IS NOT NULL;
CREATE INDEX interactions_by_run ON interactions (source_run_id) WHERE source_run_id IS NOT NULL;
