"""What PostgreSQL says that the schema has, for work that must leave no table out."""

# Each table's name, quoted where it must be, and the columns that hold data of their own. An extension's are not ours.
TABLES = """
    SELECT c.oid, quote_ident(relname) AS name, array(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum) AS columns
    FROM pg_class c
    WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY relname"""

# The sequence behind each column that has one, under `table.column`, since its own name may differ between databases.
SEQUENCES = f"""
    SELECT t.name || '.' || column_name AS key, sequence
    FROM ({TABLES}) t, unnest(t.columns) column_name, pg_get_serial_sequence(t.name, column_name) sequence
    WHERE sequence IS NOT NULL"""
