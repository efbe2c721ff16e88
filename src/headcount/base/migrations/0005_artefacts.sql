CREATE TABLE labels (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL REFERENCES companies,
    name       text NOT NULL,
    -- The name without its case, which the database would fold by its own locale.
    name_key   text COLLATE "C" NOT NULL,
    color      text NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (company_id, name_key)
);

CREATE TABLE issue_labels (
    company_id uuid NOT NULL,
    issue_id   uuid NOT NULL,
    label_id   uuid NOT NULL,
    PRIMARY KEY (issue_id, label_id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, label_id) REFERENCES labels (company_id, id) ON DELETE CASCADE
);
CREATE INDEX issue_labels_by_label ON issue_labels (label_id);

-- Only a name. Everything that a document says is in its revisions.
CREATE TABLE documents (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    issue_id   uuid NOT NULL,
    key        text NOT NULL,
    created_at timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (issue_id, key),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE
);

CREATE TABLE document_revisions (
    id                  uuid PRIMARY KEY,
    company_id          uuid NOT NULL,
    seq                 bigint GENERATED ALWAYS AS IDENTITY,
    document_id         uuid NOT NULL,
    revision_number     integer NOT NULL,
    title               text,
    body                text NOT NULL,
    change_summary      text,
    created_by_agent_id uuid,
    created_by_user_id  text REFERENCES users,
    created_by_run_id   uuid,
    created_at          timestamptz NOT NULL,
    UNIQUE (document_id, revision_number),
    FOREIGN KEY (company_id, document_id) REFERENCES documents (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, created_by_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, created_by_run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX document_revisions_by_run ON document_revisions (created_by_run_id) WHERE created_by_run_id IS NOT NULL;

CREATE TABLE attachments (
    id                  uuid PRIMARY KEY,
    company_id          uuid NOT NULL,
    seq                 bigint GENERATED ALWAYS AS IDENTITY,
    issue_id            uuid NOT NULL,
    issue_comment_id    uuid,
    -- Where the bytes were put: `s3://bucket/prefix`, or null for the home.
    storage_url         text,
    object_key          text NOT NULL,
    content_type        text NOT NULL,
    byte_size           bigint NOT NULL,
    sha256              text NOT NULL,
    original_filename   text NOT NULL,
    created_by_agent_id uuid,
    created_by_user_id  text REFERENCES users,
    created_by_run_id   uuid,
    created_at          timestamptz NOT NULL,
    updated_at          timestamptz NOT NULL,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, issue_comment_id) REFERENCES comments (company_id, id)
        ON DELETE SET NULL (issue_comment_id),
    FOREIGN KEY (company_id, created_by_agent_id) REFERENCES agents (company_id, id),
    FOREIGN KEY (company_id, created_by_run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX attachments_by_issue ON attachments (issue_id, seq);
CREATE INDEX attachments_by_comment ON attachments (issue_comment_id) WHERE issue_comment_id IS NOT NULL;
CREATE INDEX attachments_by_run ON attachments (created_by_run_id) WHERE created_by_run_id IS NOT NULL;

-- Bytes that nothing names any more, until their store has removed them. A trigger fills it, so that no way of
-- deleting an attachment, a cascade included, can forget to.
CREATE TABLE discarded_blobs (
    object_key  text PRIMARY KEY,
    company_id  uuid NOT NULL REFERENCES companies,
    storage_url text
);

CREATE FUNCTION discard_blob() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO discarded_blobs VALUES (OLD.object_key, OLD.company_id, OLD.storage_url);
    RETURN NULL;
END $$;
CREATE TRIGGER discard_blob AFTER DELETE ON attachments FOR EACH ROW EXECUTE FUNCTION discard_blob();

CREATE TABLE work_products (
    id                uuid PRIMARY KEY,
    company_id        uuid NOT NULL,
    seq               bigint GENERATED ALWAYS AS IDENTITY,
    issue_id          uuid NOT NULL,
    type              text NOT NULL,
    provider          text NOT NULL,
    title             text NOT NULL,
    url               text,
    external_id       text,
    summary           text,
    metadata          jsonb,
    status            text NOT NULL,
    review_state      text NOT NULL,
    is_primary        boolean NOT NULL,
    health_status     text NOT NULL,
    created_by_run_id uuid,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, created_by_run_id) REFERENCES runs (company_id, id)
);
CREATE INDEX work_products_by_issue ON work_products (issue_id, seq);
CREATE INDEX work_products_by_run ON work_products (created_by_run_id) WHERE created_by_run_id IS NOT NULL;
CREATE UNIQUE INDEX one_primary_work_product ON work_products (issue_id, type) WHERE is_primary;

-- The search index: a row for each issue, comment and document, and several for a long one. The program cuts and folds
-- the words, so that no locale, dictionary or extension has a say. `issues/index_store.py` describes the lexemes.
CREATE TABLE search_entries (
    company_id uuid NOT NULL,
    seq        bigint GENERATED ALWAYS AS IDENTITY,
    issue_id   uuid NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('issue', 'comment', 'document')),
    source_id  uuid NOT NULL,
    -- How many characters of the text come before this part.
    starts_at  integer NOT NULL,
    lexemes    tsvector NOT NULL,
    -- The part's text in scripts that have no spaces, to check that the pairs which matched stand together.
    unspaced   text COLLATE "C" NOT NULL,
    PRIMARY KEY (company_id, seq),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id) ON DELETE CASCADE
);
CREATE INDEX search_entries_by_source ON search_entries (issue_id, source_id);
-- Every search reads the whole pending list, and one write pays for merging it, so it is kept short.
CREATE INDEX search_entries_by_lexeme ON search_entries USING gin (lexemes) WITH (gin_pending_list_limit = 128);

-- What was written before there was an index gets its words in Latin letters, and the rest when it is next edited.
INSERT INTO search_entries (company_id, issue_id, kind, source_id, starts_at, lexemes, unspaced)
SELECT company_id, issue_id, kind, id, 0, array_to_tsvector(array(
    SELECT left(company_id::text, 4) || mark || word[1]
    FROM (VALUES ('', concat(title, ' ', body)), ('^', title)) texts (mark, text), regexp_matches(
        lower(regexp_replace(normalize(text, NFKD), '[\u0300-\u036f]', '', 'g') COLLATE "C"), '[a-z0-9]{1,64}', 'g') word
    UNION SELECT left(company_id::text, 4) || '#' || lower(name COLLATE "C") FROM unnest(names) name)), ''
FROM (
    SELECT company_id, id AS issue_id, 'issue' AS kind, id, title, description AS body,
        ARRAY[identifier, issue_number::text] AS names, created_at FROM issues
    UNION ALL SELECT company_id, issue_id, 'comment', id, '', body, '{}', created_at FROM comments WHERE body <> ''
) written ORDER BY created_at;
