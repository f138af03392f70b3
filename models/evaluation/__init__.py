"""Measuring a model on recordings that it has not seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.evaluation.advice import Advice
from enose.models.evaluation.excerpts import Excerpts
from enose.models.evaluation.figures import Figures
from enose.models.evaluation.responses import Responses
from enose.models.evaluation.scorer import Scorer
from enose.models.evaluation.tally import Trial
from enose.models.evaluation.windows import in_chunks
from enose.models.fingerprint import fingerprint
from enose.models.model import Model
from enose.models.training import Progress, train
from enose.models.training.folds import Split, confounded_with_days, split
from enose.models.training.logs import check, count_classes, standardise

# Each fold trains a whole model, and the user waits for it.
FOLDS = 3


@dataclass(frozen=True)
class Evaluation:
    figures: Figures
    trials: list[Trial]
    logs: list[str]
    excerpts: Excerpts
    responses: Responses
    model: Model  # the given one, or the first fold's


def cross_validate(
    recordings: Sequence[Recording],
    folds: int = FOLDS,
    *,
    air: str = AIR,
    channels: int | None = None,
    sniff_s: float | None = None,
    hold_out: str | None = None,
    linear: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda finding: None,
) -> Evaluation:
    """Hold out whole days, samples or recordings in turn, and train on the rest as `train` does."""
    logs = check(recordings, air)
    parts = split(logs.recordings, folds, hold_out)
    for finding in (*logs.repairs, *logs.doubts, *parts.doubts()):
        warn(finding)
    fit = partial(train, channels=channels, sniff_s=sniff_s, linear=linear)
    return score_split(parts, fit, progress, logs.doubts)


def score_split(
    folds: Split,
    fit: Callable[..., Model] = train,
    progress: Progress | None = None,
    doubts: Sequence[str] = (),
) -> Evaluation:
    report = progress or (lambda stage, done: None)
    scorer = Scorer(tuple(count_classes(folds.recordings)))
    for fold, (training, _) in enumerate(folds):
        stage = f"Training without part {fold + 1} of {folds.count}"

        def advance(_: str, done: float, stage: str = stage, fold: int = fold) -> None:
            report(stage, (fold + done) / folds.count)

        try:
            model = fit(training, progress=advance)
        except UserError as error:
            raise UserError(
                f"{error}\nThat is with part {fold + 1} of {folds.count} held out: evaluating "
                "needs one recording more than training."
            ) from None
        for recording, fold_of in zip(folds.recordings, folds.folds, strict=True):
            if (held := fold_of == fold).any():
                scorer.score(model, in_chunks(recording), held)
    trials = [
        Trial.at(recording, start, label)
        for recording in folds.recordings
        for start, _, label in recording.stretches()
        if label
    ]
    logs = [recording.name for recording in folds.recordings]
    return _conclude(scorer, trials, logs, folds, [*doubts, *folds.doubts()])


def score_model(model: Model, logs: Iterable[Iterable[Recording]], air: str = AIR) -> Evaluation:
    """Score a model on logs, each given as its chunks. Memory does not grow with their length."""
    scorer = Scorer(model.classes)
    prints: dict[str, str] = {}
    labels = {AIR}

    def standardised(chunks: Iterable[Recording]) -> Iterator[Recording]:
        for chunk in chunks:
            if chunk.name not in prints:
                prints[chunk.name] = fingerprint(chunk)
            labels.update(own := {name.casefold() for name in chunk.label_names})
            yield from standardise([chunk], air if air.casefold() in own else AIR)

    for chunks in logs:
        scorer.score(model, standardised(chunks))
    if air.casefold() not in labels:
        raise UserError(f"no row is labelled {air!r}. Give --air one of: {listed(sorted(labels))}")
    doubts = []
    known = set(model.facts.logs).union(*(move.logs for move in model.facts.calibrations))
    if seen := [name for name, mark in prints.items() if mark in known]:
        doubts.append(f"The model was trained on {listed(seen, 5)}. Score it on new logs only.")
    if doubt := confounded_with_days((trial.label, trial.day) for trial in scorer.frames.trials):
        doubts.append(doubt)
    return _conclude(scorer, scorer.frames.trials, list(prints), None, doubts)


def _conclude(
    scorer: Scorer, trials: list[Trial], logs: list[str], folds: Split | None, warnings: list[str]
) -> Evaluation:
    model = scorer.plane_model
    if model is None or not scorer.frames.trials:
        raise UserError(
            "the logs have no labelled rows to score. Label them with `enose convert --label "
            "NAME`, or see what the model says with `enose classify`."
        )
    frames, alarms = scorer.frames.scores(), scorer.false_alarms()
    by = folds.by if folds else None
    advice = Advice(model.classes, trials, frames, by)
    notes = list(advice.notes())
    if faults := scorer.sniff_faults:
        notes.append(f"Sniffs with no verdict count as wrong: {len(faults)}, such as {faults[0]}.")
    detect, clear = scorer.delays()
    figures = Figures(
        held_out_by=by,
        folds=folds.count if folds else None,
        logs=len(logs),
        frames=frames,
        sniffs=scorer.sniffs.scores() if scorer.sniffs.trials else None,
        sniff_seconds=model.sniff.seconds if model.sniff else None,
        detect=detect,
        clear=clear,
        false_alarms=alarms,
        trusted=not warnings,
        warnings=warnings,
        notes=notes,
        record_next=advice.record_next(alarms),
    )
    return Evaluation(figures, scorer.frames.trials, logs, scorer.excerpts, scorer.responses, model)
