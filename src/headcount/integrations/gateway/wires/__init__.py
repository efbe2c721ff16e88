"""Each provider's API: what a request can cost, how to lower that, and what a reply says it used."""
