"""The nouns of a company, one folder each."""
