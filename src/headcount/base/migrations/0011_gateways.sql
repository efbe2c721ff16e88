-- A gateway's credentials are bound to secrets as an agent's variables are.

CREATE OR REPLACE VIEW secret_bindings AS
    SELECT holder.company_id, target_type, target_id, target_name, shown_under || variable.key AS variable,
        (variable.value ->> 'secretId')::uuid AS secret_id, variable.value -> 'version' AS version_selector,
        kept_under || variable.key AS config_path
    FROM (
        SELECT company_id, 'agent' AS target_type, id AS target_id, name AS target_name, part.*
        FROM agents, LATERAL (VALUES
            (adapter_config -> 'env', '', 'env.'),
            (adapter_config -> 'headers', 'headers.', 'headers.'),
            ((
                SELECT jsonb_object_agg(setting, adapter_config -> setting)
                FROM unnest('{signingSecret,authToken,password,deviceToken,devicePrivateKeyPem}'::text[]) setting
            ), '', '')
        ) part (env, shown_under, kept_under)
        WHERE standing <> 'terminated' AND jsonb_typeof(part.env) = 'object'
        UNION ALL
        SELECT company_id, 'project', id, name, env, '', 'env.' FROM projects
    ) holder, jsonb_each(holder.env) variable
    WHERE jsonb_typeof(variable.value) = 'object';
