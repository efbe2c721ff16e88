"""Traces, metrics, error reports and logs. Each library is imported only when its option is given."""
