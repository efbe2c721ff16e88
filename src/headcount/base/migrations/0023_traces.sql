-- The W3C context of the wake's span, which its run continues on whichever server starts it. Null with tracing off.
ALTER TABLE wakes ADD traceparent text CHECK (traceparent ~ '^00-[0-9a-f]{32}-[0-9a-f]{16}-0[01]$');
