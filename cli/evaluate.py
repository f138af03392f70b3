"""`enose evaluate`"""

import argparse
import hashlib
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from enose.cli.bridging import needs_extra
from enose.cli.log_flags import add_log_flags, log_options
from enose.cli.train import add_training_flags, load_logs, show_progress, warn
from enose.client.text import printable
from enose.core.errors import UserError
from enose.core.replacing import check_replaceable

if TYPE_CHECKING:
    from enose.formats.recording import Recording
    from enose.models import Model
    from enose.models.evaluation import Evaluation
    from enose.models.training import Progress

MAX_FOLDS = 50
# How a report and an export's table of exposures begin, in every release.
_REPORT_MARK, _EXPORT_MARK = b"<title>enose evaluation", b"log,start,label,"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", type=Path, metavar="LOG", help="a labelled log, or a folder")
    add("--model", type=Path, help="score this model on new logs, in place of training any")
    add(
        "--folds",
        type=int,
        metavar="N",
        help="hold out up to N parts in turn; each trains a model (default: 3)",
    )
    add("--report", type=Path, metavar="FILE.html", help="write one self-contained page")
    add("--export", type=Path, metavar="DIR", help="write the plots as SVG, their data as CSV")
    add("--json", action="store_true", help="print the figures as one JSON object")
    add_training_flags(parser)
    add_log_flags(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    import msgspec

    from enose.workbench.report.text import terminal_lines

    if pictured := bool(args.report or args.export):
        with needs_extra("report"):
            from enose.workbench import report
    with show_progress() as progress:
        evaluation, model = (_score if args.model else _cross_validate)(args, progress)
    if args.json:
        print(msgspec.json.encode(evaluation.figures).decode())
    else:
        print(*terminal_lines(evaluation.figures, shutil.get_terminal_size().columns), sep="\n")
    sys.stdout.flush()
    if pictured:
        pictures = report.draw(evaluation, model)
        if args.export:
            _check_export(args.export, pictures)
            report.export(evaluation, pictures, args.export)
            print(printable(f"Wrote {len(pictures)} plots to {args.export}"), file=sys.stderr)
        if args.report:
            flags = shlex.join(word for word in args.words if Path(word) not in args.logs)
            report.write_page(evaluation, model, pictures, args.report, flags)
            print(printable(f"Wrote {args.report}"), file=sys.stderr)


def _check(args: argparse.Namespace) -> None:
    """Refuse what would fail only after the wait, or destroy a file."""
    training = ("folds", "channels", "sniff", "hold-out")
    given = [f"--{flag}" for flag in training if getattr(args, flag.replace("-", "_")) is not None]
    if args.model and given:
        raise UserError(f"{given[0]} is for training, and --model is trained. Give one of the two.")
    if args.folds is not None and not 2 <= args.folds <= MAX_FOLDS:
        raise UserError(f"--folds is {args.folds}, but must be from 2 to {MAX_FOLDS}")
    if page := args.report:
        if not page.parent.is_dir() and page.parent != args.export:
            raise UserError(f"cannot write {page}: there is no folder {page.parent}")
        check_replaceable(page, lambda _: _begins_with(page, _REPORT_MARK), "a page from enose")
    if folder := args.export:
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file. Give --export a folder.")
        _check_export(folder, ())
        for path in args.logs:
            among = path.resolve() if path.is_dir() else None
            if (among and folder.resolve().is_relative_to(among)) or (
                path.resolve().parent == folder.resolve() and not among
            ):
                raise UserError(
                    f"{folder} is among the logs, where its CSV files would pass for logs or "
                    "replace one. Give --export another folder."
                )


def _check_export(folder: Path, pictures: Iterable[str]) -> None:
    """A folder that holds an export may get a new one. In any other, no file is replaced."""
    table = folder / "exposures.csv"
    ours = table.is_file() and _begins_with(table, _EXPORT_MARK)
    for path in [table, *(folder / f"{name}.{ext}" for name in pictures for ext in ("svg", "csv"))]:
        check_replaceable(path, lambda _: ours, "from an earlier --export")


def _begins_with(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        return mark in file.read(1000)


def _score(args: argparse.Namespace, progress: "Progress") -> tuple["Evaluation", "Model"]:
    from enose.formats.faults import EmptyLog
    from enose.formats.reader import find_logs, print_note, read_chunks
    from enose.models import Model
    from enose.models.evaluation import score_model
    from enose.models.training.logs.labels import rename, require_labels

    model, options = Model.load(args.model), log_options(args)
    paths = list(_distinct(find_logs(args.logs, options)))
    names = dict(args.merge) | dict.fromkeys(args.drop, "")
    labels: set[str] = set()

    def chunks(index: int) -> Iterator["Recording"]:
        progress("Scoring", index / len(paths))
        try:
            for chunk in read_chunks(paths[index], options):
                labels.update(chunk.label_names)
                yield rename(chunk, names)
        except EmptyLog as error:
            print_note(f"{error}; skipped")

    evaluation = score_model(model, map(chunks, range(len(paths))), args.air)
    require_labels(names, labels)
    for doubt in evaluation.figures.warnings:
        warn(doubt)
    return evaluation, model


def _distinct(paths: list[Path]) -> Iterator[Path]:
    """Logs are streamed past a given model, so only a file's bytes can show that it is a copy."""
    seen: dict[bytes, Path] = {}
    for path in paths:
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
            if digest in seen:
                warn(f"{path} is a copy of {seen[digest]}, and is used once. Give only one.")
                continue
            seen[digest] = path
        yield path


def _cross_validate(args: argparse.Namespace, progress: "Progress") -> tuple["Evaluation", "Model"]:
    from enose.models.evaluation import FOLDS, cross_validate
    from enose.models.training import train

    progress("Reading logs", 0)
    recordings = load_logs(args)
    settings = {
        "air": args.air,
        "channels": args.channels,
        "sniff_s": args.sniff,
        "hold_out": args.hold_out,
        "linear": args.linear,
    }
    evaluation = cross_validate(
        recordings, args.folds or FOLDS, progress=progress, warn=warn, **settings
    )
    if not (args.report or args.export):
        return evaluation, evaluation.model
    # The ranking and the mask are to be those of the model that `enose train` gives.
    stage = "Training on all logs, for the ranking and the mask"
    return evaluation, train(recordings, progress=lambda _, done: progress(stage, done), **settings)
