"""What is built on the engine and the domain, and that neither of them needs."""
