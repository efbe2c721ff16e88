"""The `hermes_local` adapter."""
