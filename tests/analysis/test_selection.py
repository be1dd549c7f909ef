from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.selection import Ground, Guidance, select
from tests.erring_model import Erring, pairs

POOL = [replace(instance, group=f"doc{n // 3}") for n, instance in enumerate(pairs(60, labelled=False))]
picks = st.sets(st.integers(0, 59), max_size=15)


class Unsure(Erring):
    """Of "leads" alone."""

    def predict(self, instances):
        self.read += len(instances)
        return np.array([[0.45, 0.55] if "leads" in i.words else [0.01, 0.99] for i in instances])


def verbs(choices, ground=None):
    return Counter(choice.instance.words[1] for choice in choices if ground in (None, choice.ground))


@settings(max_examples=40)
@given(picks, picks, picks, st.integers(1, 70), st.booleans())
def test_the_budget_is_met_from_what_is_allowed(done, evaluation, excluded, budget, with_model):
    guidance = Guidance(
        labelled=Dataset(
            tuple(replace(POOL[n], id=f"other{n}", label="works_for") for n in done - evaluation)
            + tuple(as_evaluation(POOL[n]) for n in evaluation)
        ),
        excluded=[POOL[n] for n in excluded],
        model=Erring() if with_model else None,
        phrases={"works_for": ["joined"], "quit": ["left"]},
    )
    closed = {n // 3 for n in evaluation | excluded}
    allowed = {instance.id for n, instance in enumerate(POOL) if n not in done and n // 3 not in closed}
    chosen = [choice.instance.id for choice in select(POOL, budget, guidance)]
    assert len(chosen) == len(set(chosen)) == min(budget, len(allowed))
    assert set(chosen) <= allowed


def test_an_evaluation_sentence_is_avoided_in_another_document_too():
    copy = replace(POOL[0], id="copy", group="elsewhere")
    assert [choice.instance for choice in select([as_evaluation(POOL[0]), copy, POOL[5]], 3)] == [POOL[5]]


def test_diversity_reaches_the_rare_wordings():
    pool = pairs(300, verbs=("joined",)) + [pairs(1, prefix=verb, verbs=(verb,))[0] for verb in ("leads", "left")]
    assert set(verbs(select(pool, 4))) == {"joined", "leads", "left"}


def test_labels_share_the_seeded_quarter_and_phrases_match_whole_words():
    phrases = {"works_for": ["JOINED", "lead"], "quit": ["left"]}
    assert verbs(select(pairs(200), 40, Guidance(phrases=phrases)), Ground.SEED_PHRASE) == {"joined": 5, "left": 5}


def test_a_phrase_counts_only_near_the_pair_and_where_its_label_fits():
    far = instance_from_text("far", "Ada met Bob a week before she joined", subject=(0, 3, "P"), object=(8, 11, "P"))
    guidance = Guidance(phrases={"works_for": ["joined"]})
    assert select([far], 1, guidance)[0].ground is Ground.DIVERSITY
    assert not verbs(select(POOL, 10, replace(guidance, offered=lambda _: ["other"])), Ground.SEED_PHRASE)


def test_a_model_steers_to_its_doubts_and_to_items_like_its_errors():
    labelled = Dataset(tuple(pairs(5, prefix="done", verbs=("visited",))))
    choices = select(pairs(400, labelled=False), 20, Guidance(model=Unsure(), labelled=labelled))
    assert verbs(choices, Ground.RISK) == {"leads": 16}
    assert verbs(choices, Ground.LIKE_UNKNOWN) == {"visited": 3}


def test_a_label_that_the_model_lacks_keeps_its_phrases():
    guidance = Guidance(model=Unsure(), phrases={"works_for": ["joined"], "quit": ["left"]})
    assert set(verbs(select(POOL, 12, guidance), Ground.SEED_PHRASE)) == {"left"}


def test_the_model_reads_only_the_shortlist():
    model = Unsure()
    assert len(select(pairs(500), 10, Guidance(model=model), shortlist=50)) == 10
    assert model.read == 50


@pytest.mark.parametrize("model", [None, Erring()])
def test_the_choice_follows_the_seed_and_ignores_gold_labels(model):
    def ids(labelled, seed):
        return [c.instance.id for c in select(pairs(100, labelled=labelled), 10, Guidance(model=model), seed=seed)]

    assert ids(True, 0) == ids(False, 0) != ids(False, 1)


def test_the_evaluation_mark_counts_as_text_too():
    assert select([replace(POOL[0], meta={"evaluation": "True"}), POOL[1]], 2) == []
