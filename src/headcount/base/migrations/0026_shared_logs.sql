-- Copies of runs' logs, for the servers that do not have the file. Each row is whole lines of it.
CREATE TABLE run_log_parts (
    company_id   uuid NOT NULL,
    run_id       uuid NOT NULL,
    start_offset bigint NOT NULL,
    end_offset   bigint NOT NULL,
    -- The `seq` of its last line.
    last_seq     bigint NOT NULL,
    content      bytea NOT NULL,
    PRIMARY KEY (run_id, end_offset),
    UNIQUE (run_id, start_offset),
    FOREIGN KEY (company_id, run_id) REFERENCES runs (company_id, id)
);
