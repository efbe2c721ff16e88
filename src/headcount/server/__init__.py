"""Assembles the application and supervises its background loops."""
