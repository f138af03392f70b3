import msgspec
import numpy as np
import pytest

from enose.models.evaluation import score_model
from enose.models.evaluation.figures import FalseAlarms
from enose.models.evaluation.tally import Tally, Trial
from enose.workbench.report.text import confusions, frame_summary, percent, terminal_lines


def test_fifty_odors_fit_a_terminal(model, new_sessions):
    tally = Tally([f"odor {number}" for number in range(50)])
    for number, label in enumerate(tally.classes):
        answers = np.array([number, 3 if number == 7 else number])
        tally.add(Trial("log", label, 0.0, None), answers, answers, np.ones(2))
    figures = score_model(model, [[new_sessions[0]]]).figures
    lines = list(terminal_lines(msgspec.structs.replace(figures, frames=tally.scores()), 80))
    assert max(map(len, lines)) <= 80
    said = "50% of the frames of odor 7 read as odor 3. Record odor 3 and odor 7 in turn"
    assert said in " ".join(" ".join(lines).split())


def test_rounding_claims_neither_all_nor_none():
    assert [percent(s) for s in (0, 1e-6, 0.99999, 1)] == ["0.0%", "0.1%", "99.9%", "100.0%"]


def test_unknown_is_no_confusion_for_an_untrained_label_and_a_name_is():
    tally = Tally(["air", "mint"])
    for label, answers in {"air": [0] * 99 + [1], "coffee": [tally.unknown] * 3 + [1]}.items():
        answers = np.array(answers)
        tally.add(Trial("log", label, 0.0, None), answers, answers, np.ones(len(answers)))
    (sentence,) = confusions(tally.scores(), "frame")
    assert sentence.startswith("25% of the frames of coffee read as mint. Record coffee")


@pytest.mark.parametrize(
    ("alarms", "said"),
    [
        (FalseAlarms(0, 0.08, 0, 45.4), "none in 4.8 min: too little air to tell how often"),
        (FalseAlarms(2, 8, 0.25, 0.9), "2 in 8.0 h of air, so likely fewer than 0.90 an hour"),
    ],
)
def test_a_rate_of_false_alarms_needs_enough_air(model, new_sessions, alarms, said):
    figures = score_model(model, [[new_sessions[0]]]).figures
    figures = msgspec.structs.replace(figures, false_alarms=alarms)
    assert dict(frame_summary(figures))["False alarms"] == said
