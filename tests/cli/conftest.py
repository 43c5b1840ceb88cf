import json

import pytest


@pytest.fixture
def models(tiny_pair):
    return ("--model", tiny_pair.model, "--lm", tiny_pair.lm, "--tau", 2.5)


@pytest.fixture
def summarize(run_cpmi, models):
    """Runs the command, and adds its printed records."""

    def run(*args, verb="summarize"):
        done = run_cpmi(verb, *models, "--format", "jsonl", *args)
        done.records = [json.loads(line) for line in done.out.split("\n") if line]
        return done

    return run
