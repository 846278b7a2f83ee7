"""How often the monitor's alarms fire on steady traffic, and on a planted change.

Run: python -m benchmarks.monitor_alarms [MONTHS]

There are three dimensions (90% and 99% pass, and five points), five scenario classes, and 15% of the
conversations are long. Weekends have half the traffic. The alarms look once a day. The labeled set has 200
conversations.
"""

import sys
from collections.abc import Iterator

import numpy as np

from calibration.agreement.weeks import BASELINE, WEEK
from calibration.production.monitor import trends
from calibration.production.monitor.coverage import Yardstick
from labeling.conversations import Conversation, Message

SCORES = {
    "common": ([0, 1], [0.1, 0.9]),
    "rare": ([0, 1], [0.01, 0.99]),
    "ordinal": ([0, 0.25, 0.5, 0.75, 1], [0.03, 0.07, 0.2, 0.4, 0.3]),
}
SCENARIOS, LONG = np.array([0.4, 0.25, 0.2, 0.1, 0.05]), np.array([0.85, 0.15])
STATUSES = {("judge", name): "trusted" for name in SCORES}
START = BASELINE + WEEK
ALL = slice(None)


def chats(rng: np.random.Generator, count: int, topics: range) -> list[Conversation]:
    """Half of the words are common to all topics. Both halves follow Zipf's law."""
    found = []
    for topic in rng.choice(topics, count):
        ranks = enumerate(rng.zipf(1.3, rng.integers(8, 40)))
        text = " ".join(f"{at % 2 * topic}x{rank}" for at, rank in ranks)
        found.append(
            Conversation("", (Message("user", text.translate(str.maketrans("0123456789", "abcdefghij"))),))
        )
    return found


def traffic(
    rng: np.random.Generator, days: int, volume: int, sway: float, drop: float = 0, where: tuple = (ALL, ALL)
) -> dict:
    """Daily sums. `sway` is the deviation of the log of each day's failure rate."""
    weekly = np.where(np.arange(days) % 7 < 5, 7 / 6, 7 / 12)
    counts, found = rng.poisson(volume * weekly[:, None, None] * SCENARIOS[:, None] * LONG), {}
    for name, (values, usual) in SCORES.items():
        chances = np.tile(usual, (*counts.shape, 1))
        chances[..., 0] *= np.exp(rng.normal(0, sway, days))[:, None, None]
        chances[(slice(START, None), *where, 0)] += drop * (name == "common")
        chances[..., -1] = 1 - chances[..., :-1].sum(axis=-1)
        powers = np.array(values, float)[:, None] ** [0, 1, 2, 0] * [1, 1, 1, 0]
        sums = rng.multinomial(counts, chances) @ powers
        found["dimension", "judge", name, ""] = sums.sum(axis=(1, 2))
        found["long", "judge", name, ""] = sums[:, :, 1].sum(axis=1)
        found |= {
            ("scenario", "judge", name, str(at)): sums[:, at].sum(axis=1) for at in range(len(SCENARIOS))
        }
    return found


def alarms(
    rng: np.random.Generator, looks: int, volume: int, sway: float, new: float = 0, **change: object
) -> Iterator[str]:
    """The kinds that fire at each look. From `START` on, the share `new` is on an unlabeled topic."""
    days = traffic(rng, START + looks + 1, volume, sway, **change)
    yardstick = Yardstick(chats(rng, 200, range(1, 6)), "")
    usual, other = (
        np.mean([*map(yardstick.covers, chats(rng, 400, each))]) for each in (range(1, 6), range(6, 7))
    )
    seen = rng.poisson(volume, START + looks + 1)
    covered = rng.binomial(seen, usual + (other - usual) * new * (np.arange(len(seen)) >= START))
    days["uncovered", "", "", ""] = np.column_stack([seen, covered, covered, 0 * seen]).astype(float)
    for look in range(1, looks + 1):
        window = {key: own[look : look + trends.SPAN] for key, own in days.items()}
        rows = trends.trends_of(window, STATUSES)
        yield from (row.kind for row in rows if row.fell)
        yield from ["uncovered"] * trends.coverage_of(window, "v1", 200).exceeded
        yield from ("plain" for row in rows if (row.change.value or 0) <= -0.03)


def main(months: int = 200) -> None:
    rng = np.random.default_rng(0)
    for volume, sway in ((50, 0), (1000, 0), (20_000, 0.2)):
        fired = [set(alarms(rng, 31, volume, sway)) for _ in range(months)]
        false, plain = sum(bool(each - {"plain"}) for each in fired), sum("plain" in each for each in fired)
        print(f"Steady, {volume:,} a day, sway {sway}: {false} of {months} months; any 3-point fall: {plain}")
    for kind, volume, text, change in (
        ("dimension", 1000, "3 points", {"drop": 0.03}),
        ("dimension", 200, "3 points", {"drop": 0.03}),
        ("dimension", 200, "8 points", {"drop": 0.08}),
        ("scenario", 1000, "10 points in a tenth", {"drop": 0.1, "where": (3, ALL)}),
        ("long", 1000, "8 points", {"drop": 0.08, "where": (ALL, 1)}),
        ("uncovered", 200, "20% on a new topic", {"new": 0.2}),
    ):
        caught = sum(kind in alarms(rng, 10, volume, 0, **change) for _ in range(months))
        print(f"{kind}, {text}, {volume:,} a day: caught within 10 days in {caught} of {months}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
