"""The `gemini_local` adapter."""
