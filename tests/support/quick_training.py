"""A stand-in for `train`, which takes seconds, where only the model's classes matter."""

import dataclasses

import msgspec

from enose.models.training import train


class QuickTraining:
    """Only the first fit for each number of classes is real. Later ones rename its classes."""

    def __init__(self):
        self.recordings, self._fitted = None, {}

    def __call__(self, recordings, **options):
        self.recordings = recordings
        classes = ("air", *sorted({n for r in recordings for n in r.label_names} - {"air"}))
        if len(classes) not in self._fitted:
            self._fitted[len(classes)] = train(recordings, **options)
        model = self._fitted[len(classes)]
        facts = msgspec.structs.replace(model.facts, classes=classes, frames=len(recordings))
        return dataclasses.replace(model, facts=facts)
