"""How long more labels would take, at the pace that a version's own labels show."""

from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from labeling.answers import positions
from labeling.versions import Version

ASSUMED_SECONDS = 120
"""For one expert on one conversation, until the desk has timed enough of them."""
FEWEST_TIMED = 10
LONGEST_SECONDS = 1800


def expert_hours(version: Version, conversations: int) -> float:
    """For labeling so many more conversations on every dimension, with as many experts each as so far."""
    return round(conversations * _seconds_per_conversation(version) / 3600, 2)


@lru_cache(maxsize=4)
def _seconds_per_conversation(version: Version) -> float:
    sittings = version.labels.group_by(["labeler", "conversation_id", "chosen"]).aggregate([("at", "max")])
    experts_each = len(sittings) / len(version.index)
    at_desk = sittings.filter(pc.not_equal(sittings["chosen"], "imported"))
    at_desk = at_desk.sort_by([("labeler", "ascending"), ("at_max", "ascending")])
    gaps = np.diff(at_desk["at_max"].to_numpy())
    same_expert = np.diff(positions(at_desk["labeler"], pc.unique(at_desk["labeler"]))) == 0
    gaps = gaps[same_expert & (gaps > 0) & (gaps < LONGEST_SECONDS)]
    return experts_each * (float(np.median(gaps)) if len(gaps) >= FEWEST_TIMED else ASSUMED_SECONDS)
