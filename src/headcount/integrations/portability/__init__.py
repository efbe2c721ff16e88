"""Company packages: a company as a folder of Markdown and YAML, in and out."""
