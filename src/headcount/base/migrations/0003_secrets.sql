-- A row with no company belongs to the instance.
ALTER TABLE activity DROP CONSTRAINT activity_pkey;
ALTER TABLE activity ALTER company_id DROP NOT NULL;
CREATE UNIQUE INDEX activity_of_company ON activity (company_id, seq);
CREATE UNIQUE INDEX activity_of_instance ON activity (seq) WHERE company_id IS NULL;
ALTER TABLE idempotency_keys ALTER company_id DROP NOT NULL;

CREATE TABLE secrets (
    id                 uuid PRIMARY KEY,
    company_id         uuid REFERENCES companies,
    name               text NOT NULL,
    key                text NOT NULL,
    description        text,
    status             text NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'disabled')),
    latest_version     integer NOT NULL,
    created_by_user_id text REFERENCES users,
    created_at         timestamptz NOT NULL,
    updated_at         timestamptz NOT NULL,
    UNIQUE NULLS NOT DISTINCT (company_id, key)
);

CREATE TABLE secret_versions (
    secret_id  uuid NOT NULL REFERENCES secrets ON DELETE CASCADE,
    version    integer NOT NULL,
    -- The fingerprint of the master key that `sealed` is encrypted with.
    key_id     uuid NOT NULL,
    -- The nonce, then AES-256-GCM's ciphertext and tag.
    sealed     bytea NOT NULL,
    -- The owner chose to start without that key. The ciphertext stays in case the key turns up.
    key_lost   boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (secret_id, version)
);

-- One row, raised before any change to secret_versions. Its row lock keeps a company's change apart from a rotation
-- of the master key, and its number tells each server whether the values that it holds for masking are current.
CREATE TABLE secrets_revision (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    revision bigint NOT NULL
);
INSERT INTO secrets_revision (revision) VALUES (1);

ALTER TABLE projects ADD env jsonb NOT NULL DEFAULT '{}';

-- A binding is stored only in the environment that has it. Another kind of environment is another branch here.
CREATE VIEW secret_bindings AS
    SELECT holder.company_id, target_type, target_id, target_name, variable.key AS variable,
        (variable.value ->> 'secretId')::uuid AS secret_id, variable.value -> 'version' AS version_selector
    FROM (
        SELECT company_id, 'agent' AS target_type, id AS target_id, name AS target_name, adapter_config -> 'env' AS env
        FROM agents WHERE standing <> 'terminated'
        UNION ALL
        SELECT company_id, 'project', id, name, env FROM projects
    ) holder, jsonb_each(holder.env) variable
    WHERE jsonb_typeof(variable.value) = 'object';
