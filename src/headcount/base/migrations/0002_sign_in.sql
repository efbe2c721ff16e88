-- How a browser comes to act for the board. Both tables hold only hashes, and name the token that vouched for the row.

CREATE TABLE sign_in_links (
    code_hash     bytea PRIMARY KEY,
    credential_id uuid NOT NULL REFERENCES credentials ON DELETE CASCADE,
    expires_at    timestamptz NOT NULL
);

CREATE TABLE browser_sessions (
    token_hash    bytea PRIMARY KEY,
    credential_id uuid NOT NULL REFERENCES credentials ON DELETE CASCADE,
    created_at    timestamptz NOT NULL,
    expires_at    timestamptz NOT NULL
);
