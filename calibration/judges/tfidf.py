"""A linear model on TF-IDF features, which never scores a conversation that it was trained on."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from calibration.judges.turns import messages_of
from calibration.judges.verdicts import Item, Scored, text_hashes
from labeling.conversations import Conversation
from labeling.rubric import Dimension

FOLDS = 5

# Chinese and Japanese leave no spaces, so each of their characters is a word. Marks such as "?" tell too.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|[^\s.,']")


class Example(NamedTuple):
    conversation: Conversation
    turn: int
    text_hash: str
    value: str
    share: float


def out_of_fold(dimension: Dimension, examples: Sequence[Example], items: Sequence[Item]) -> list[Scored]:
    """Folds go by the text's hash, so that a copy of a conversation under another id stays with it."""
    fold_of = {key: rank % FOLDS for rank, key in enumerate(sorted({each.text_hash for each in examples}))}
    taught = [(each.text_hash, each.turn) for each in examples]
    asked = [(key, item.turn) for key, item in zip(text_hashes(items), items, strict=True)]
    texts = {key: each.conversation for key, each in zip(taught, examples, strict=True)}
    texts |= {key: item.conversation for key, item in zip(asked, items, strict=True)}
    row = {key: position for position, key in enumerate(texts)}
    vectorizer = CountVectorizer(analyzer=_terms, dtype=np.float64)
    counts = vectorizer.fit_transform((conversation, turn) for (_, turn), conversation in texts.items())
    terms = vectorizer.get_feature_names_out()

    taught_rows, asked_rows = (np.array([row[key] for key in keys]) for keys in (taught, asked))
    taught_fold, asked_fold = (
        np.array([fold_of.get(key, -1) for key, _ in keys]) for keys in (taught, asked)
    )
    values, shares = np.array([each.value for each in examples]), np.array([each.share for each in examples])
    verdicts: dict[int, Scored] = {}
    # On products this small, more threads only wait for each other.
    with threadpool_limits(1):
        for fold in np.unique(asked_fold):
            training, scoring = taught_fold != fold, np.flatnonzero(asked_fold == fold)
            seen = counts[taught_rows[training]]
            known = np.flatnonzero(seen.getnnz(axis=0) >= min(2, seen.shape[0]))
            weighting = TfidfTransformer(sublinear_tf=True).fit(seen[:, known])
            found = (_regress if dimension.range else _classify)(
                dimension,
                (weighting.transform(seen[:, known]), values[training], shares[training]),
                weighting.transform(counts[asked_rows[scoring]][:, known]),
                terms[known],
            )
            verdicts.update(zip(scoring.tolist(), found, strict=True))
    return [verdicts[position] for position in range(len(items))]


def _terms(item: tuple[Conversation, int]) -> list[str]:
    """Words and pairs of words, apart for each speaker. The first term is in every item, so none is empty."""
    terms = [""]
    for message in messages_of(*item):
        calls = (f"{call.name} {call.arguments}" for call in message.tool_calls)
        words = _TOKEN.findall(" ".join([message.content, *calls]).lower())
        terms += [f"{message.role}: {word}" for word in words]
        terms += [f"{message.role}: {first} {second}" for first, second in pairwise(words)]
    return terms


def _classify(dimension: Dimension, training: Any, features: Any, terms: np.ndarray) -> Iterator[Scored]:
    known, values, shares = training
    if len(set(values)) == 1:
        only = Scored(str(values[0]), "All that it learned from has this value.", 1.0)
        yield from [only] * features.shape[0]
        return
    # Without balancing it would learn to give the commonest value, which has a kappa of 0.
    model = LogisticRegression(C=3, class_weight="balanced", max_iter=1000).fit(known, values, shares)
    weights = model.coef_ if len(model.classes_) > 2 else np.vstack([-model.coef_, model.coef_])
    for row, chances in enumerate(model.predict_proba(features)):
        best = chances.argmax()
        reason = _reason(features, row, weights[best], terms)
        yield Scored(str(model.classes_[best]), reason, round(1 - float(chances[best]), 4))


def _regress(dimension: Dimension, training: Any, features: Any, terms: np.ndarray) -> Iterator[Scored]:
    known, values, shares = training
    model = Ridge().fit(known, values.astype(float), shares)
    for row, value in enumerate(np.clip(model.predict(features).round(6), *dimension.range or ())):
        leaning = model.coef_ if value >= model.intercept_ else -model.coef_
        yield Scored(dimension.value(value), _reason(features, row, leaning, terms))


def _reason(features: Any, row: int, weights: np.ndarray, terms: np.ndarray) -> str:
    part = slice(*features.indptr[row : row + 2])
    columns = features.indices[part]
    pull = features.data[part] * weights[columns]
    strongest = [
        f'"{terms[columns[at]]}"' for at in np.argsort(-pull)[:3] if pull[at] > 0 and terms[columns[at]]
    ]
    return f"Most telling: {', '.join(strongest)}." if strongest else "No word in it points either way."
