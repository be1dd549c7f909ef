import random
from dataclasses import replace

import numpy as np
import pytest

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, FlagKind, Instance, Judgment
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.diagnosis.run import diagnose
from shouldknow.analysis.metrics.quotes import NEEDED, QUOTES
from tests.toy_models import Formula

ITEM = Instance.from_words("a", ["the", "food", "was", "lovely", "on", "that", "tuesday"])
LOVELY, TUESDAY = 3, 6
ON_TUESDAY = Explanation("a", "yes", (0, 0, 0, 0.1, 0, 0, 1), {"no": 0.02, "yes": 0.98})


def diagnosed(model, explanation=ON_TUESDAY, marked=(LOVELY,)):
    dataset = Dataset((ITEM,), (Judgment("a", "someone", "yes", frozenset(marked)),))
    found = diagnose(dataset, {"a": explanation}, AnalysisOptions(), model=model)
    return found, [flag.reason for flag in found.flags.get("a", ()) if flag.kind is FlagKind.WRONG_REASONS]


def outcomes(found):
    figures = found.summary.wrong_reasons
    return figures.confirmed, figures.refuted, figures.untested


def test_a_real_shortcut_is_confirmed_with_the_models_answers():
    found, (reason,) = diagnosed(Formula(lambda shown: 4 * shown[:, TUESDAY] + 0.4 * shown[:, LOVELY] - 1))
    assert reason.endswith("Hiding its words takes it from 97% sure to 35%; hiding people's, to 95%.")
    assert outcomes(found) == (1, 0, 0)


def test_a_model_that_is_nearly_certain_is_tested_in_log_odds():
    _, (reason,) = diagnosed(Formula(lambda shown: 5 * shown[:, TUESDAY] + 5.5))
    assert "from 99.997% sure to 99.6%;" in reason


@pytest.mark.parametrize(
    "formula",
    [
        lambda shown: 4 * shown[:, LOVELY] + shown[:, TUESDAY] - 1,
        lambda shown: 4 * shown[:, LOVELY] * shown[:, TUESDAY] - 1,
    ],
    ids=["people's word matters more", "it needs both"],
)
def test_a_misleading_explanation_raises_no_flag(formula):
    found, reasons = diagnosed(Formula(formula))
    assert (reasons, outcomes(found)) == ([], (0, 1, 0))


def test_a_model_that_no_words_move_has_no_flag_and_is_not_cleared_either():
    found, reasons = diagnosed(Formula(lambda shown: 4 + 0.1 * shown[:, TUESDAY]))
    assert (reasons, outcomes(found), found.summary.wrong_reasons.unmoved) == ([], (0, 0, 0), 1)
    assert any("hardly moves the model" in fix.problem for fix in conclude(found.summary).fixes)


def test_without_a_model_the_flag_says_that_it_is_untested():
    found, (reason,) = diagnosed(None)
    assert reason.endswith("This was not tested on the model.")
    assert outcomes(found) == (0, 0, 1)


def test_a_model_that_gives_no_answer_leaves_the_flag_untested():
    model = Formula(lambda shown: np.where(shown[:, TUESDAY], 4, np.nan))
    assert outcomes(diagnosed(model)[0]) == (0, 0, 1)


def test_the_answers_travel_with_the_explanation_and_hold_for_the_same_marks_only():
    found, _ = diagnosed(Formula(lambda shown: 4 * shown[:, LOVELY]))
    kept = found.items[0].explanation
    assert outcomes(diagnosed(None, kept)[0]) == (0, 1, 0)
    assert outcomes(diagnosed(None, kept, marked=(1,))[0]) == (0, 0, 1)


@pytest.mark.parametrize(("needed", "flags"), [(1, 1), (0, 0)])
def test_quotes_are_judged_by_their_own_test(needed, flags):
    assert len(diagnosed(None, replace(ON_TUESDAY, diagnostics={QUOTES: 1, NEEDED: needed}))[1]) == flags


def test_random_weights_accuse_a_sound_model_only_until_it_is_asked():
    rng, model = random.Random(0), Formula(lambda shown: 4 * shown[:, LOVELY] + 0.2 * shown.sum(axis=1) - 2)
    items = tuple(Instance.from_words(str(n), [*ITEM.words, f"w{n}"]) for n in range(60))
    dataset = Dataset(items, tuple(Judgment(i.id, "someone", "yes", frozenset({LOVELY})) for i in items))
    noise = {i.id: Explanation(i.id, "yes", tuple(rng.random() for _ in i.words), {"no": 0, "yes": 1}) for i in items}
    alone, asked = (diagnose(dataset, noise, AnalysisOptions(), model=m).summary for m in (None, model))
    assert alone.flags[FlagKind.WRONG_REASONS].open == asked.wrong_reasons.refuted > 50
    assert asked.flags[FlagKind.WRONG_REASONS].open == 0
