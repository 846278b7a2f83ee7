"""A model judge's prompt as a template, so that what was calibrated here can run elsewhere."""

from dataclasses import dataclass
from typing import Any

from calibration.judges.remaps import Remap, read_remaps
from calibration.judges.trying import named_judge, prompted
from labeling.folder import Folder
from labeling.results import Result
from labeling.rubric import load_rubric


@dataclass(frozen=True)
class Template(Result):
    judge: str
    dimension: str
    messages: list[dict[str, str]]
    schema: dict[str, Any] | None
    settings: dict[str, Any]
    remap: Remap


def export_template(folder: Folder, judge: str, dimension: str) -> Template:
    """A model judge's prompt on one dimension, with `{{conversation}}` to fill in."""
    rubric = load_rubric(folder.rubric)
    scorer = prompted(named_judge(folder, rubric, judge, dimension))
    request = scorer.template(rubric[dimension])
    texts = {"system": request.system, "user": request.user}
    return Template(
        judge,
        dimension,
        [{"role": role, "content": text} for role, text in texts.items() if text],
        request.schema,
        scorer.recipe(rubric[dimension]),
        read_remaps(folder, rubric).get((judge, dimension), {}),
    )
