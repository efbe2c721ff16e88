-- A channel's address reaches no run, and may be any URL, which masking would blot out of everyone's text.
ALTER TABLE secrets ADD is_masked boolean NOT NULL DEFAULT true;

CREATE TABLE notification_channels (
    id                uuid PRIMARY KEY,
    company_id        uuid NOT NULL REFERENCES companies,
    seq               bigint GENERATED ALWAYS AS IDENTITY,
    -- Whose inbox it tells of.
    user_id           text NOT NULL REFERENCES users,
    name              text NOT NULL,
    kind              text NOT NULL CHECK (kind IN ('webhook', 'slack', 'discord', 'ntfy', 'email', 'apprise')),
    enabled           boolean NOT NULL,
    -- Like any binding, these outlive a secret whose deletion was forced.
    address_secret_id uuid NOT NULL,
    -- The version that was checked.
    address_version   integer NOT NULL,
    signing_secret_id uuid,
    -- As much of the address as is safe to show.
    host              text NOT NULL,
    -- An owner of the server gave the address, so it may be on this machine or an allowed private network.
    may_be_private    boolean NOT NULL,
    -- Kinds of inbox item. Null for all.
    needs             text[],
    events            text[] NOT NULL,
    -- How far it has read the activity log, and what was in the inbox then.
    log_cursor        bigint NOT NULL,
    known_items       text[] NOT NULL,
    looked_at         timestamptz NOT NULL,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    UNIQUE (company_id, id)
);

CREATE TABLE notification_deliveries (
    id              uuid PRIMARY KEY,
    company_id      uuid NOT NULL,
    seq             bigint GENERATED ALWAYS AS IDENTITY,
    channel_id      uuid NOT NULL,
    type            text NOT NULL,
    item_key        text,
    title           text NOT NULL,
    body            text NOT NULL,
    -- In the app.
    path            text NOT NULL,
    data            jsonb NOT NULL,
    status          text NOT NULL CHECK (status IN ('pending', 'delivered', 'failed', 'dropped')),
    attempts        integer NOT NULL DEFAULT 0,
    is_claimed      boolean NOT NULL DEFAULT false,
    -- While it is claimed, when another server may take the attempt for lost.
    next_attempt_at timestamptz CHECK ((next_attempt_at IS NOT NULL) = (status = 'pending')),
    last_error      text,
    -- It is given up on a day after this.
    queued_at       timestamptz NOT NULL,
    created_at      timestamptz NOT NULL,
    updated_at      timestamptz NOT NULL,
    FOREIGN KEY (company_id, channel_id) REFERENCES notification_channels (company_id, id) ON DELETE CASCADE
);
CREATE INDEX deliveries_by_channel ON notification_deliveries (channel_id, seq);
CREATE INDEX deliveries_by_age ON notification_deliveries (channel_id, updated_at);
CREATE INDEX pending_deliveries ON notification_deliveries (channel_id, seq) WHERE status = 'pending';

CREATE VIEW channel_bindings
    (company_id, target_type, target_id, target_name, variable, secret_id, version_selector, config_path) AS
    SELECT company_id, 'notification_channel', id, name, part.label, part.secret_id, '"latest"'::jsonb, part.label
    FROM notification_channels,
        LATERAL (VALUES ('address', address_secret_id), ('signing secret', signing_secret_id)) part (label, secret_id)
    WHERE part.secret_id IS NOT NULL;
CREATE OR REPLACE VIEW secret_bindings AS
    TABLE variable_bindings
    UNION ALL TABLE model_account_bindings
    UNION ALL TABLE routine_bindings
    UNION ALL TABLE channel_bindings;
