"""Training the whole-exposure model."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.formats.recording import Recording
from enose.models.amounts import Curves, Examples, fit_curves
from enose.models.exposures import UnusableExposure, stretches
from enose.models.lda import Floats
from enose.models.ranking import ChannelRank, ChannelTrial
from enose.models.refinement import Flags, Labels
from enose.models.sniff import classifier, search
from enose.models.sniff.classifier import NoveltyDetector
from enose.models.sniff.examples import TrainingSet, training_set
from enose.models.sniff.model import SniffFacts, SniffModel

# A rise, a middle and a plateau. The search also tries their mean alone.
TIME_POINTS = 3
# Small sets are dealt into folds again until this many are held out, so that no one deal decides.
HELD_OUT_EXPOSURES = 200
MAX_ROUNDS = 4  # further deals of a tiny set only repeat themselves
# A response within this many steps of the noise between samples is air: a baseline errs by one.
QUIET_STEPS = 4
# Times the upper quartile of held-out novelty. A trained odor on another day reaches about three.
NOVELTY_FACTOR = 3.2
# Of the patterns' extent: a few exposures in one sitting agree better than later ones will.
MIN_NOVELTY_LIMIT = 0.2
CURVE_FOLDS = 3  # as for the frames

_log = logging.getLogger(__name__)


def train_sniff(
    recordings: Sequence[Recording],
    seconds: float,
    *,
    channels: int | None = None,
    notify: Callable[[str], None] = _log.warning,
) -> SniffModel:
    """Fit to the first `seconds` of each exposure. `notify` hears of each one that is left out."""
    names = recordings[0].channels
    if channels is not None and not 1 <= channels <= len(names):
        raise UserError(f"choose from 1 to {len(names)} channels, not {channels}")
    found = training_set(recordings, seconds, TIME_POINTS, channels or 1, notify)
    # Threads only slow down matrices this small, and one thread always adds in the same order.
    with threadpool_limits(1):
        model = fit_sniff(found, names, seconds, channels, notify)
        return replace(model, curves=_curves(model, recordings))


def _curves(model: SniffModel, recordings: Sequence[Recording]) -> Curves | None:
    """Its own, since a sniff may end long before the sensors settle."""
    rows = []
    for recording in recordings:
        if recording.amounts is None:
            continue
        for stretch in stretches(recording, model.seconds):
            amount = recording.amounts[np.searchsorted(recording.time_s, stretch.start_s)]
            if stretch.label != AIR and amount > 0:
                with suppress(UnusableExposure):
                    features = model.curve_features(model.cut(*stretch.frames(), stretch.start_s))
                    rows.append((features, model.classes.index(stretch.label), amount))
    if not rows:
        return None
    features, labels, amounts = map(np.array, zip(*rows, strict=True))
    folds = np.lexsort((amounts, labels)).argsort() % CURVE_FOLDS
    examples = Examples(features, labels, amounts, folds)
    return fit_curves(examples, model.classes, model.facts.needs_baseline)


def fit_sniff(
    found: TrainingSet,
    names: tuple[str, ...],
    seconds: float,
    channels: int | None,
    notify: Callable[[str], None],
) -> SniffModel:
    """Choose the mask and the channels, and fit to responses that are already cut and scaled."""
    air = found.classes.index(AIR) if AIR in found.classes else -1
    odor = found.labels != air
    # A quiet blank has no pattern to learn. One that still recovers from an odor has.
    strengths = classifier.strength(found.response)
    fitted = odor | (strengths > _faint_strength(strengths[odor]))
    if np.count_nonzero(fitted & ~odor) < 2:
        fitted = odor
    if len(np.unique(found.labels[fitted])) < 2:
        fitted = np.ones_like(odor)
    response, labels = found.response[fitted], found.labels[fitted]
    rounds = min(MAX_ROUNDS, -(-HELD_OUT_EXPOSURES // len(labels)))
    groups = found.recordings[fitted]
    if not (folds := search.held_out_sets(labels, groups, rounds)):
        notify(
            "an odor is in too few recordings to hold out whole, so sniff accuracy is optimistic"
        )
        groups = np.arange(len(labels))
        folds = search.held_out_sets(labels, groups, rounds)

    setting, outcomes = search.search(response, labels, folds, channels)
    selection = search.select(search.variable_weights(response, labels, *setting[:2]), setting)
    rows = selection.rows[found.candidates[selection.rows].argsort()]
    marked = selection.applied[rows]
    every = search.coarsen(found.response, setting.points)[:, rows]
    kept = every[fitted]
    size = classifier.strength(every)
    faint = _faint_strength(size[odor])
    noise = np.sqrt(np.mean(found.noise[rows] ** 2))
    noisy = float(max(QUIET_STEPS * noise, 3 * size[~odor].max(initial=0)))

    mask = np.zeros((len(names), setting.points), bool)
    mask[found.candidates] = selection.mask
    counts = mask.sum(1)
    mask[found.candidates[rows]] = marked
    order = [*found.candidates[selection.order], *found.rejected]
    nested = search.nested_accuracy(response, labels, groups, channels)
    facts = SniffFacts(
        seconds=float(seconds),
        channels=names,
        classes=found.classes,
        ranking=[
            ChannelRank(names[channel], rank, int(counts[channel]), rank <= len(rows))
            for rank, channel in enumerate(order, 1)
        ],
        trials=[ChannelTrial(s.channels, outcome.accuracy) for s, outcome in outcomes.items()],
        accuracy=outcomes[setting].accuracy if nested is None else nested,
        exposures=len(found.labels),
        share=setting.share,
        premask=setting.premask,
        needs_baseline=found.needs_baseline,
        temperature=outcomes[setting].temperature,
        quiet_strength=min(faint, max(noisy, 1e-6)),
        faint_strength=faint,
        novelty_limit=_novelty_limit(kept, labels, folds),
    )
    return SniffModel(
        facts,
        mask,
        found.knee[rows],
        found.scale[rows],
        found.still_limit_s[rows],
        classifier.fit_classifier(kept, marked, labels),
        NoveltyDetector.fit(kept, labels),
    )


def _faint_strength(odors: Floats) -> float:
    """Well under the weak exposures, and under all but a stray one."""
    return float(min(np.quantile(odors, 0.1) / 3, 0.7 * np.quantile(odors, 0.02)))


def _novelty_limit(response: Floats, labels: Labels, folds: list[Flags]) -> float:
    novelty = np.concatenate(
        [
            NoveltyDetector.fit(response[~held], labels[~held]).distance(response[held])
            for held in folds
        ]
    )
    return max(NOVELTY_FACTOR * float(np.quantile(novelty, 0.75)), MIN_NOVELTY_LIMIT)
