"""The whole `calibrate` command against a script for the same figures, and its peak memory.

Each conversation has three experts' labels and an imported score on six five-point dimensions.

Run: python -m benchmarks.calibrate_speed 300 10000
     python -m benchmarks.calibrate_speed 55556 --alone     (1,000,008 labels, without the script)
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measures import Measure, of_command, of_workbench

DIMENSIONS = [f"d{number}" for number in range(6)]


def write_files(folder: Path, size: int) -> None:
    rng = np.random.default_rng(size)
    scale = "    question: How good is it?\n    scale: ordinal\n    values: [1, 2, 3, 4, 5]\n"
    (folder / "rubric.yaml").write_text(
        "dimensions:\n" + "".join(f"  {name}:\n{scale}" for name in DIMENSIONS)
    )
    with (folder / "conversations.jsonl").open("w") as file:
        for key in range(size):
            roles = ["user", "assistant"] * int(rng.integers(1, 8))
            messages = [
                {"role": role, "content": f"{role} in {key}: {rng.bytes(80).hex()}"} for role in roles
            ]
            metadata = {"topic": f"t{rng.integers(8)}", "plan": f"p{rng.integers(3)}"}
            print(json.dumps({"id": f"c{key}", "messages": messages, "metadata": metadata}), file=file)
    quality = rng.normal(3, 1.1, (len(DIMENSIONS), size))
    for name, raters in {"labels": ["expert-a", "expert-b", "expert-c"], "scores": ["judge"]}.items():
        with (folder / f"{name}.csv").open("w") as file:
            print("conversation_id,dimension,labeler,value", file=file)
            for rater in raters:
                values = np.clip(rng.normal(quality, 0.6).round(), 1, 5).astype(int).tolist()
                for dimension, row in zip(DIMENSIONS, values, strict=True):
                    file.writelines(f"c{key},{dimension},{rater},{value}\n" for key, value in enumerate(row))


def measure(folder: Path, size: int, alone: bool) -> None:
    def workbench(*arguments: object) -> Measure:
        return of_workbench(folder, *arguments, "--json")

    write_files(folder, size)
    print(f"{size:,} conversations × 6, {size * 18:,} labels", flush=True)
    workbench("init")
    workbench("import", "conversations", folder / "conversations.jsonl")
    print(f"  import labels {workbench('import', 'labels', folder / 'labels.csv')}", flush=True)
    workbench("import", "scores", folder / "scores.csv", "--judge", "judge")
    print(f"  freeze        {workbench('freeze')}", flush=True)
    ours = sorted((workbench("calibrate") for _ in range(3)), key=lambda run: run.seconds)[1]
    print(f"  calibrate     {ours}  (median of 3)", flush=True)
    print(f"  diff          {workbench('diff', 'v1', 'v1')}", flush=True)
    if not alone:
        script = Path(__file__).with_name("calibrate_script.py")
        theirs = of_command(sys.executable, script, folder / "labels.csv", folder / "scores.csv")
        report, expected = json.loads(ours.output), json.loads(theirs.output)
        for row, experts in zip(report["judges"], report["experts"], strict=True):
            found = [row["kappa"]["value"], row["percent"]["value"], experts["alpha"]["value"]]
            np.testing.assert_allclose(found, expected[row["dimension"]]["figures"])
        print(f"  the script    {theirs}")
        print(f"  {theirs.seconds / ours.seconds:.1f} times faster, {theirs.cpu / ours.cpu:.1f} by CPU time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=[300, 10_000])
    parser.add_argument("--alone", action="store_true")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size, options.alone)
