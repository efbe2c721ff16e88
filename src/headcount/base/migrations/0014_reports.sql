-- All that counts against one scope, such as an issue with what was asked for on it. The short list of pending keys
-- keeps any one charge from having to file many of them.
CREATE INDEX cost_events_by_scope ON cost_events USING gin (scopes) WITH (gin_pending_list_limit = 128);

-- From an entry's scopes back to what they name.
CREATE INDEX issues_by_scope ON issues (scope_key('issue', id::text));
CREATE INDEX issues_by_billing_code ON issues (company_id, billing_code) WHERE billing_code IS NOT NULL;

CREATE INDEX issues_by_completion ON issues (company_id, completed_at) WHERE completed_at IS NOT NULL;
