"""Production's verdicts as a table, in the long form that `import scores` reads."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow as pa

from calibration.judges import Failure
from calibration.production.inputs import in_batches
from calibration.production.judged import by_turn
from calibration.production.scorers import Scorer
from calibration.production.scores import read_scores
from calibration.production.traffic import Listed
from labeling import store
from labeling.exports import ITEM_COLUMNS, export_items

_COLUMNS = pa.schema(ITEM_COLUMNS | dict.fromkeys(("judge", "value", "failure", "reason"), pa.string()))


def write_verdicts(path: Path, scorers: Sequence[Scorer], listed: Sequence[Listed]) -> None:
    export_items(path, _COLUMNS, (row for scorer in scorers for row in _rows(scorer, listed)))


def _rows(scorer: Scorer, listed: Sequence[Listed]) -> Iterator[dict[str, Any]]:
    with store.reading(scorer.folder) as db:
        for (name, dimension), part in product(scorer.dimensions.items(), in_batches(listed)):
            for judged in read_scores(db, scorer, name, part):
                item = {"conversation_id": judged.conversation_id, "dimension": name, "judge": scorer.name}
                for turn, each in by_turn(dimension, judged.verdicts):
                    if isinstance(each, Failure):
                        yield item | {
                            "turn": turn,
                            "value": None,
                            "failure": each.cause,
                            "reason": each.detail,
                        }
                    elif each:
                        yield item | {
                            "turn": turn,
                            "value": each.value,
                            "failure": None,
                            "reason": each.reason,
                        }
