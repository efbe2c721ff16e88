"""The sample company of `up --demo`, and its one story."""
