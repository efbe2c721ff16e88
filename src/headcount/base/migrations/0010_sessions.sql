-- The folder that a run worked in. A session is resumed only there.
ALTER TABLE runs ADD cwd text;

ALTER TABLE sessions
    ALTER session_id DROP NOT NULL,
    ADD cwd          text,
    ADD run_count    integer NOT NULL DEFAULT 1,
    -- Input that was not read from the cache, which is about how much has been put into the conversation.
    ADD input_tokens bigint NOT NULL DEFAULT 0,
    ADD last_run_id  uuid,
    -- Set by a reset. A reset during the first run leaves a row that has no session yet.
    ADD reset_at     timestamptz,
    -- The last run that resumed it failed before the model had said anything.
    ADD is_refused   boolean NOT NULL DEFAULT false,
    ADD created_at   timestamptz NOT NULL DEFAULT now(),
    ADD updated_at   timestamptz NOT NULL DEFAULT now(),
    ADD FOREIGN KEY (company_id, last_run_id) REFERENCES runs (company_id, id) ON DELETE SET NULL (last_run_id);
