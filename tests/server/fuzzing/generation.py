"""Seeded cases from Schemathesis. They are all drawn before any is sent, so the server's answers do not change them."""

import os
from contextlib import suppress

import hypothesis
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

EXAMPLES = int(os.environ.get("HEADCOUNT_FUZZ_EXAMPLES", 4))
SEED = os.environ.get("HEADCOUNT_FUZZ_SEED", "0")


def generated(operation):
    """Up to EXAMPLES that fit the operation's schema, and as many that do not."""
    cases = []
    for mode in GenerationMode:

        @hypothesis.seed(f"{SEED} {operation.label}")
        @hypothesis.settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def collect(case):
            cases.append(case)

        # An operation that takes nothing cannot be given anything wrong.
        with suppress(*[Unsatisfiable] * mode.is_negative):
            collect()
    return cases


def some_of(fields, chance):
    return dict(chance.sample(list(fields.items()), min(len(fields), chance.randint(1, 3))))
