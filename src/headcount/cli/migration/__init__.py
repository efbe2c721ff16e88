"""Copying a company from a running Paperclip: it is read through the API, and made into one package."""
