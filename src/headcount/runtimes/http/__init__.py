"""The `http` adapter: a run is a request to a service of the user's."""
