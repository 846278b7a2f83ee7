"""What a calibration found, in sentences: the same in the terminal, pages and reports."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.judge_words import dollars
from workbench.words import count, figure, number

if TYPE_CHECKING:
    from calibration.calibrate import Calibration
    from calibration.cases import Case
    from calibration.figures.details import DetailedRow, Outlook
    from calibration.figures.rivals import RivalRow
    from calibration.figures.slices import SliceRow

_CASES = {
    "below_target": "is below its target",
    "model": "has drifted because its model shifted",
    "prompt": "got worse when its prompt or settings changed",
    "conversations": "does worse on newly added conversations",
    "lead": "was marked for re-anchoring by a lead",
}


def headline(rows: Sequence["DetailedRow"]) -> str:
    """Names the few judges that are failing, or else counts."""
    found = Counter(row.status for row in rows)
    failing = [f"{row.judge} on {row.dimension}" for row in rows if row.status == "failing"]
    if len(rows) == 1:
        return f"On {rows[0].dimension}, {rows[0].judge} is {rows[0].status}."
    if len(found) == 1:
        return f"Every judge is {rows[0].status} on each of its dimensions."
    start = f"Of {len(rows)} pairings of a judge with a dimension"
    if 0 < len(failing) <= 2:
        start = f"Do not trust {' or '.join(failing)}. Of the rest"
        del found["failing"]
    *most, last = (f"{n} {'is' if n == 1 else 'are'} {status}" for status, n in found.most_common())
    return f"{start}, {', '.join(most)}{' and ' if most else ''}{last}."


def worst_first(rows: Sequence["DetailedRow"]) -> list["DetailedRow"]:
    order = ["failing", "unproven", "trusted"]
    return sorted(rows, key=lambda row: (order.index(row.status), (row.kappa.value or 0) - row.target))


def case_sentence(case: "Case") -> str:
    return f"On {case.dimension}, {case.judge} {_CASES[case.cause]}."


def summary(row: "DetailedRow") -> str:
    return " ".join(filter(None, [standing(row), catching(row)]))


def measured(row: "DetailedRow") -> str:
    kappa, start = row.kappa, "Its agreement with the experts is"
    if kappa.value is None:
        return f"{start} {figure(kappa)}."
    likely = "" if kappa.low is None else f", likely between {number(kappa.low)} and {number(kappa.high)}"
    basis = f"{count(row.conversations, 'conversation')} of {row.version}"
    return f"{start} {number(kappa.value)}{likely}, on {basis}. The target is {row.target:g}."


def standing(row: "DetailedRow") -> str:
    """Why a row has its status, and what would settle an unproven one."""
    if row.kappa.value is None:
        return f"Agreement is undefined: {row.kappa.reason}."
    if row.outlook is None:
        side = "reaches" if row.status == "trusted" else "is clearly below"
        return f"Its agreement with the experts {side} the target of {row.target:g}."
    if row.kappa.low is None:
        return "Its agreement rests on a single conversation. Label more that have the rarer answers."
    if row.outlook.conversations == 0:
        return (
            f"It agrees well, but {count(row.failed + row.missing, 'verdict')} failed or never came: over 5%."
        )
    return f"It leans {row.outlook.leans}. {_needed(row.outlook)}"


def _needed(outlook: "Outlook") -> str:
    if outlook.conversations is None or outlook.labels is None or outlook.expert_hours is None:
        return "It is so near its target that more labels would not settle it."
    hours = f"{max(outlook.expert_hours, 0.1):,.1f} expert hours"
    more = count(outlook.conversations, "more labeled conversation")
    return f"About {more} would settle it ({count(outlook.labels, 'label')}, {hours})."


def catching(row: "DetailedRow") -> str | None:
    if not row.failures or not row.failures.failures:
        return None
    # A tie counts in part, and half a failure would only puzzle.
    exact = round(row.failures.caught, 9), round(row.failures.failures, 9)
    failures = math.ceil(exact[1])
    caught = int(round(failures * exact[0] / exact[1], 9))
    about = "" if (caught, failures) == exact else "about "
    return f"It caught {about}{caught:,} of {failures:,} failures."


def particulars(row: "DetailedRow") -> list[str]:
    """All that stands beside the status."""
    notes = [catching(row)]
    if row.bias.low is not None and row.bias.high is not None and row.bias.low * row.bias.high > 0:
        side = "higher" if row.bias.low > 0 else "lower"
        notes.append(
            f"On average it scores {side} than the experts: a bias of {figure(row.bias, signed=True)}."
        )
    if row.failed:
        causes = ", ".join(f"{times:,} {cause}" for cause, times in row.failed_causes.items())
        notes.append(f"{count(row.failed, 'verdict')} failed and did not count: {causes}.")
    if row.missing:
        notes.append(f"It gave no verdict on {count(row.missing, 'item')}.")
    if row.ceiling.experts.value is not None:
        notes.append(
            f"Against the other experts on the same items, an expert reaches "
            f"{number(row.ceiling.experts.value)} and the judge {number(row.ceiling.judge.value)}: "
            f"a gap of {figure(row.ceiling.gap, signed=True)}."
        )
    if (test := row.alternative_annotator).passed is not None:
        found = f"{'passes' if test.passed else 'does not pass'} the alternative annotator test"
        lenient = " That test is lenient where one answer prevails." * (
            test.passed and row.status != "trusted"
        )
        notes.append(f"It {found}, with a winning rate of {test.winning_rate:.0%}.{lenient}")
    if row.not_applicable and row.not_applicable.value is not None:
        notes.append(f"On whether the question applies at all, kappa is {figure(row.not_applicable)}.")
    if row.with_targeted:
        notes.append(
            f"With targeted answers, which are no fair sample, kappa would be {figure(row.with_targeted)}."
        )
    return [note for note in notes if note]


def weak_slice(part: "SliceRow") -> str:
    return (
        f"On {part.dimension}, {part.judge} is weaker where {part.key} is {part.value}: "
        f"kappa {figure(part.kappa)} on {count(part.conversations, 'conversation')}."
    )


def rivalry(row: "RivalRow") -> str:
    pair = f"{row.first} and {row.second}"
    found = f"{row.better} is the better of {pair}" if row.better else f"{pair} cannot be told apart"
    costs = f" 1,000 verdicts cost {dollars(row.first_cost)} and {dollars(row.second_cost)}."
    return f"On {row.dimension}, {found}.{'' if row.first_cost is row.second_cost is None else costs}"


def out_of_line(result: "Calibration") -> list[str]:
    return [
        f"On {row.dimension}, {expert.labeler} is out of line: their agreement with the others is "
        f"{figure(expert.kappa)}."
        for row in result.experts
        for expert in row.experts
        if expert.out_of_line and row.version == result.versions[-1]
    ]


def sampling(rows: Sequence["DetailedRow"]) -> list[str]:
    return (
        ["Imported labels are taken to be a random sample."]
        if any(row.imported_labels for row in rows)
        else []
    )
