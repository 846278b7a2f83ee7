"""Review disagreements, build fixes on the dev half, and prove the best one on the hold-out."""

# Here, so that `--help` can show them without loading the rest.
BUDGET = 2000
"""Verdicts to spend on ranking candidates."""
ITEMS = 300
"""Dev items that each setting is tried on."""
