CREATE TABLE skills (
    id              uuid PRIMARY KEY,
    company_id      uuid NOT NULL REFERENCES companies,
    -- The name of its folder in a run.
    slug            text NOT NULL CHECK (slug <> '' AND slug !~ '[./]'),
    name            text NOT NULL,
    description     text NOT NULL,
    source_type     text NOT NULL CHECK (source_type IN ('app', 'upload', 'local_path', 'git')),
    source_locator  text,
    source_ref      text,
    source_path     text,
    source_commit   text,
    -- Of all its files, now and as they were last imported. An edit is whatever makes the two differ.
    digest          text NOT NULL,
    imported_digest text,
    created_at      timestamptz NOT NULL,
    updated_at      timestamptz NOT NULL,
    UNIQUE (company_id, id),
    UNIQUE (company_id, slug)
);

CREATE TABLE skill_files (
    company_id uuid NOT NULL,
    skill_id   uuid NOT NULL,
    path       text NOT NULL CHECK (path !~ '(^|/)\.{0,2}(/|$)'),
    content    bytea NOT NULL,
    executable boolean NOT NULL,
    digest     text NOT NULL,
    PRIMARY KEY (skill_id, path),
    FOREIGN KEY (company_id, skill_id) REFERENCES skills (company_id, id) ON DELETE CASCADE
);

CREATE TABLE agent_skills (
    company_id uuid NOT NULL,
    agent_id   uuid NOT NULL,
    skill_id   uuid NOT NULL,
    PRIMARY KEY (agent_id, skill_id),
    FOREIGN KEY (company_id, agent_id) REFERENCES agents (company_id, id) ON DELETE CASCADE,
    FOREIGN KEY (company_id, skill_id) REFERENCES skills (company_id, id) ON DELETE CASCADE
);
CREATE INDEX agent_skills_by_skill ON agent_skills (skill_id);

-- What each import did, to answer a repeat of it.
CREATE TABLE skill_imports (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL REFERENCES companies,
    skills     jsonb NOT NULL,
    skipped    jsonb NOT NULL,
    created_at timestamptz NOT NULL
);
