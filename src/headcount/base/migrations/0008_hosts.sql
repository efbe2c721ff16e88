-- One row for each home that a server has run on.
CREATE TABLE hosts (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    started_at timestamptz NOT NULL,
    -- How long its runs go on without a renewal.
    lease_sec  double precision NOT NULL,
    -- Other servers watch this number, and not the time, since clocks disagree and jump.
    renewals   bigint NOT NULL DEFAULT 0,
    renewed_at timestamptz NOT NULL
);
