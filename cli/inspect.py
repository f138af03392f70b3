"""`enose inspect`"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from enose.client.text import printable

if TYPE_CHECKING:
    from enose.models import Model
    from enose.models.ranking import ChannelTrial


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="the model file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    import msgspec

    from enose.models import Model

    model = Model.load(args.model)
    if not args.json:
        for line in _describe(model):
            print(printable(line))
        return
    sniff = model.sniff
    description = {
        "hash": model.digest,
        "classes": model.classes,
        "projection": model.projection,
        "channels": [
            msgspec.structs.replace(channel, used=channel.name in model.used)
            for channel in (sniff or model).ranking
        ],
        "per_frame": {
            "accuracy": model.facts.accuracy,
            "held_out_by": model.facts.held_out_by,
            "doubts": model.facts.doubts,
            "channels": model.ranking,
            "trials": model.facts.trials,
        },
        "sniff": sniff
        and {"seconds": sniff.seconds, "accuracy": sniff.accuracy, "trials": sniff.trials},
    }
    print(msgspec.json.encode(description).decode())


def _describe(model: "Model") -> Iterator[str]:
    facts, sniff = model.facts, model.sniff
    yield f"Model     {model.digest}, trained on {facts.frames:,} frames"
    yield f"Classes   {', '.join(model.classes)}"
    layers = "two layers, " * (model.projection == "layers")
    yield f"Step      a mask of {model.mask.sum()} of {model.mask.size} variables, {layers}the LDA"
    yield f"Accuracy  {facts.accuracy:.1%} of frames, held out by {facts.held_out_by}"
    yield from (f"          Do not trust that. {doubt}" for doubt in facts.doubts)
    if sniff:
        yield f"Sniffs    {sniff.seconds:g} s, {sniff.accuracy:.1%} of held-out exposures"
    if model.air < 0:
        yield "This model has no clean class, so it can never report air."
    yield ""
    ranking = (sniff or model).ranking
    width = max(len("channel"), *(len(channel.name) for channel in ranking))
    per_frame = {channel.name for channel in model.ranking if channel.used}
    yield f"rank  {'channel':{width}}  marked  used"
    for channel in ranking:
        uses = ["frames"] * (channel.name in per_frame) + ["sniffs"] * bool(sniff and channel.used)
        used = ", ".join(uses) or "-"
        yield f"{channel.rank:4}  {channel.name:{width}}  {channel.count:6}  {used}"
    yield ""
    spare = [name for name in model.channels if name not in model.used]
    yield f"Can be left off the board: {', '.join(spare) or 'none'}"
    yield from _costs("frames, by a plain LDA under field conditions", facts.trials)
    if sniff:
        yield from _costs("sniffs", sniff.trials)
    yield "`enose train --channels N` keeps the best N."


def _costs(what: str, trials: list["ChannelTrial"]) -> Iterator[str]:
    trials = sorted(trials, key=lambda trial: -trial.channels)
    yield ""
    yield f"What fewer channels cost in {what}:"
    yield "  channels  accuracy  against all"
    for trial in trials:
        change = round(100 * (trial.accuracy - trials[0].accuracy), 1) + 0.0  # never -0.0
        yield f"  {trial.channels:8}  {trial.accuracy:8.1%}  {change:+5.1f} points"
