-- People: their accounts, their roles in companies, and how they come in. Codes and passwords are kept as hashes.

ALTER TABLE users
    ADD seq               bigint GENERATED ALWAYS AS IDENTITY,
    -- What a person signs in with, in lower case. Nothing is ever sent to it.
    ADD email             text UNIQUE,
    ADD password_hash     text,
    ADD is_instance_owner boolean NOT NULL DEFAULT false;
UPDATE users SET is_instance_owner = true WHERE id = 'local-board';
ALTER TABLE users ADD CONSTRAINT the_owner_stays CHECK (id <> 'local-board' OR is_instance_owner);

CREATE TABLE memberships (
    company_id uuid NOT NULL REFERENCES companies,
    user_id    text NOT NULL REFERENCES users,
    -- Null once they were removed. The row stays, so that their past work keeps their name.
    role       text CHECK (role IN ('viewer', 'member', 'admin', 'owner')),
    created_at timestamptz NOT NULL,
    PRIMARY KEY (company_id, user_id)
);
CREATE INDEX memberships_by_user ON memberships (user_id);

-- An owner of the instance owns every company. Null for a stranger.
CREATE FUNCTION role_in(company uuid, person text) RETURNS text LANGUAGE sql STABLE STRICT AS $$
    SELECT CASE WHEN is_instance_owner THEN 'owner'
        ELSE (SELECT role FROM memberships WHERE company_id = company AND user_id = person) END
    FROM users WHERE id = person
$$;

-- A row is deleted when it is accepted or revoked. The log has its history.
CREATE TABLE invitations (
    id                 uuid PRIMARY KEY,
    company_id         uuid NOT NULL REFERENCES companies,
    seq                bigint GENERATED ALWAYS AS IDENTITY,
    code_hash          bytea NOT NULL UNIQUE,
    name               text NOT NULL,
    role               text NOT NULL CHECK (role IN ('viewer', 'member', 'admin', 'owner')),
    created_by_user_id text NOT NULL REFERENCES users,
    created_at         timestamptz NOT NULL,
    expires_at         timestamptz NOT NULL
);
CREATE INDEX invitations_by_company ON invitations (company_id, seq);

CREATE TABLE password_resets (
    user_id            text PRIMARY KEY REFERENCES users,
    code_hash          bytea NOT NULL UNIQUE,
    created_by_user_id text NOT NULL REFERENCES users,
    expires_at         timestamptz NOT NULL
);

-- Tries of a password that failed, or are still being checked. The account is a digest: people mistype passwords there.
CREATE TABLE password_attempts (
    account    bytea NOT NULL,
    address    text NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX password_attempts_by_account ON password_attempts (account);
CREATE INDEX password_attempts_by_address ON password_attempts (address);
CREATE INDEX password_attempts_by_age ON password_attempts (created_at);

-- A home's owner token is replaced through its file, and cannot be revoked like a person's key.
ALTER TABLE credentials ADD is_owner_token boolean NOT NULL DEFAULT false;
UPDATE credentials SET is_owner_token = true WHERE user_id IS NOT NULL;
CREATE INDEX credentials_by_user ON credentials (user_id) WHERE user_id IS NOT NULL;

-- No token vouches for a session that began with a password.
ALTER TABLE browser_sessions
    ALTER credential_id DROP NOT NULL,
    ADD id         uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    ADD user_id    text NOT NULL DEFAULT 'local-board' REFERENCES users,
    ADD address    text,
    ADD user_agent text;
ALTER TABLE browser_sessions ALTER user_id DROP DEFAULT;
CREATE INDEX browser_sessions_by_user ON browser_sessions (user_id);

-- Gives no authority. It lets the log say whose token was used after its run had ended.
CREATE TABLE spent_tokens (
    token_hash bytea PRIMARY KEY,
    company_id uuid NOT NULL,
    run_id     uuid NOT NULL,
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id) ON DELETE CASCADE
);
CREATE INDEX spent_tokens_by_run ON spent_tokens (run_id);
CREATE FUNCTION keep_spent_token() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO spent_tokens VALUES (OLD.token_hash, OLD.company_id, OLD.id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_spent_token AFTER UPDATE OF token_hash ON runs FOR EACH ROW
    WHEN (OLD.token_hash IS NOT NULL AND NEW.token_hash IS NULL) EXECUTE FUNCTION keep_spent_token();

-- Entries that a caller can cause at will are counted before each is added.
CREATE INDEX activity_rationed ON activity (actor_id, created_at)
    WHERE action IN ('request.refused', 'person.sign_in_failed');

-- An ordinary trigger does not fire in a session that calls itself a replica.
ALTER TABLE activity ENABLE ALWAYS TRIGGER append_only;
ALTER TABLE cost_events ENABLE ALWAYS TRIGGER append_only;
