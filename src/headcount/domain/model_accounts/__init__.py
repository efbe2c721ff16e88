"""Where the model gateway sends an agent's calls, and with which key."""
