"""`score` in one process and on two Dask workers, then `estimate` and `gate`, through the real command.

Run: python -m benchmarks.production_speed [CONVERSATIONS] [MILLISECONDS]

The judge is a Python function. MILLISECONDS is the processor time that it spends on each verdict.
Peak memory is read from /proc, so this needs Linux.
"""

import hashlib
import json
import random
import sys
import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.measures import of_workbench, peak_megabytes

RUBRIC = "dimensions:\n  solved: {question: Is the problem solved}\n"
JUDGE = """\
import hashlib, time

def score(conversation, dimension, turn):
    until = time.thread_time() + {seconds}
    while time.thread_time() < until:
        pass
    mark = hashlib.sha256(conversation["messages"][-1]["content"].encode()).hexdigest()
    return {{"score": "fail" if mark < "04" else "pass", "reason": "The last reply reads as " + mark[:8]}}
"""


def write_conversations(path, count):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=rng.randint(2, 9))) for _ in range(5000)]
    with path.open("w") as file:
        for number in range(count):
            roles = ["user", "assistant"] * rng.randint(1, 7)
            messages = [{"role": role, "content": " ".join(rng.choices(words, k=20))} for role in roles]
            metadata = {"release": f"r{number % 2}", "customer_id": number}
            file.write(json.dumps({"id": f"c{number}", "messages": messages, "metadata": metadata}) + "\n")


def run(name, folder, *arguments):
    measure = of_workbench(folder, *arguments)
    print(f"{name:28} {measure}", flush=True)
    return measure.seconds


def workspace(root, milliseconds):
    root.mkdir()
    (root / "rubric.yaml").write_text(RUBRIC)
    (root / "judges.yaml").write_text('judges:\n  main: {python: "judge:score"}\n')
    (root / "judge.py").write_text(JUDGE.format(seconds=milliseconds / 1000))
    return root


def verdicts(folder):
    of_workbench(folder, "score", "--out", folder / "verdicts.jsonl")
    return hashlib.sha256((folder / "verdicts.jsonl").read_bytes()).hexdigest()


def main(count=100_000, milliseconds=0.3):
    with tempfile.TemporaryDirectory() as scratch:
        home, file = Path(scratch), Path(scratch) / "conversations.jsonl"
        write_conversations(file, int(count))
        print(
            f"{int(count):,} conversations, {file.stat().st_size / 1e6:.0f} MB, {milliseconds} ms a verdict"
        )
        alone, spread = (workspace(home / name, milliseconds) for name in ("alone", "spread"))
        one = run("score, one process", alone, "score", file)
        options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
            two = run("score, two workers", spread, "score", file, "--cluster", cluster.scheduler_address)
            peaks = [round(peak_megabytes(worker.pid)) for worker in cluster.workers.values()]
        print(f"Speed-up {one / two:.2f}. Workers' peaks: {peaks} MB.")
        print("The same verdicts:", verdicts(alone) == verdicts(spread))
        run("score, nothing left to do", alone, "score")
        run("estimate --by release", alone, "estimate", "--judge", "main", "--by", "release")
        run("gate, a judge of no cost", workspace(home / "gate", 0), "gate", file, "--judge", "main")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
