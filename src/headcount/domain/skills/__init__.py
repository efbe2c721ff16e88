"""The company's library of skills."""
