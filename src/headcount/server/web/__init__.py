"""Serves the web app, whose build is in `static/`."""
