CREATE TABLE model_accounts (
    id         uuid PRIMARY KEY,
    company_id uuid NOT NULL REFERENCES companies,
    name       text NOT NULL,
    provider   text NOT NULL CHECK (provider IN ('anthropic', 'openai', 'google')),
    base_url   text NOT NULL,
    -- Null for a server that needs no key. Like any binding, it outlives a secret whose deletion was forced.
    secret_id  uuid,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    UNIQUE (company_id, id)
);

ALTER VIEW secret_bindings RENAME TO variable_bindings;
CREATE VIEW model_account_bindings AS
    SELECT company_id, 'model_account'::text AS target_type, id, name, 'key'::text AS variable, secret_id,
        '"latest"'::jsonb AS version_selector, 'secretId'::text AS config_path
    FROM model_accounts WHERE secret_id IS NOT NULL;
CREATE VIEW secret_bindings AS TABLE variable_bindings UNION ALL TABLE model_account_bindings;

-- Lets a run's token through the gateway. It outlives the run only so that a late call is told why the run ended.
CREATE TABLE gateway_passes (
    run_id     uuid PRIMARY KEY,
    company_id uuid NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    -- Null once the account is deleted.
    account_id uuid,
    provider   text NOT NULL,
    -- The gateway has forwarded a call, so what the runtime itself reports of this provider is not charged.
    is_used    boolean NOT NULL DEFAULT false,
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, account_id) REFERENCES model_accounts (company_id, id) ON DELETE SET NULL (account_id)
);
CREATE INDEX gateway_passes_by_account ON gateway_passes (account_id);

-- The worst case of each model call in flight. It becomes a ledger entry in the transaction that deletes it.
CREATE TABLE gateway_calls (
    id            uuid PRIMARY KEY,
    company_id    uuid NOT NULL,
    run_id        uuid NOT NULL,
    -- The server that is forwarding it.
    host_id       uuid NOT NULL,
    issue_id      uuid,
    scopes        uuid[] NOT NULL,
    provider      text NOT NULL,
    biller        text NOT NULL,
    model         text NOT NULL,
    input_tokens  bigint NOT NULL,
    output_tokens bigint NOT NULL,
    -- Null for a model with no known price.
    micros        bigint,
    created_at    timestamptz NOT NULL,
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id),
    FOREIGN KEY (company_id, issue_id) REFERENCES issues (company_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
CREATE INDEX gateway_calls_by_company ON gateway_calls (company_id);
