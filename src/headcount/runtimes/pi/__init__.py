"""The `pi_local` adapter."""
