"""Score enose on sets of real recordings, and write the rows of docs/accuracy.md."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from enose.formats.reader import read_logs
from enose.models.evaluation import score_split
from enose.models.evaluation.figures import Delay
from enose.models.training.folds import Split

PAGE = Path(__file__).resolve().parent.parent / "docs" / "accuracy.md"
BLOCK = re.compile(r"(?<=<!-- scores -->).*?(?=<!-- /scores -->)", re.DOTALL)
SETS_AT_ONCE = 2
CONDITIONS = ("clean", "shifted", "stream", "dead", "field")


def measure(scorer: Path, folder: Path) -> dict:
    """The scorer's figures, and for a set in folds the times to detect and to clear."""
    enose = shlex.join([sys.executable, "-m", "enose"])
    command = [sys.executable, scorer, folder, "--command", enose, "--novel", "--json"]
    scores = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    if "field" in scores:
        figures = score_split(own_folds(folder)).figures
        scores |= {"detect": figures.detect, "clear": figures.clear}
    print(f"scored {folder.name}", file=sys.stderr)
    return scores


def own_folds(folder: Path) -> Split:
    """Each subfolder is a fold, as it is to the scorer."""
    folds = sorted(path for path in folder.iterdir() if path.is_dir())
    recordings = read_logs(path for fold in folds for path in sorted(fold.glob("*.csv")))
    rows = [np.full(len(r.time_s), folds.index(Path(r.name).parent)) for r in recordings]
    return Split("recording", len(folds), recordings, rows)


def tables(results: dict[str, dict]) -> str:
    folded = {name: scores for name, scores in results.items() if "field" in scores}
    errors = [
        [name, *(f"{scores[condition]['error']:.1f}" for condition in CONDITIONS)]
        for name, scores in folded.items()
    ]
    conduct = [
        [
            name,
            *(f"{scores['field'][figure]:.1f}" for figure in ("withheld", "sure_wrong", "ece")),
            f"{scores['field']['flips']:.2f}",
            f"{scores['caught']['mean']:.1f}",
            seconds(scores["detect"]),
            seconds(scores["clear"]),
        ]
        for name, scores in folded.items()
    ]
    fixed = [
        [f"{name} `{part}`", *(f"{figures[f]:.1f}" for f in ("error", "withheld", "misnamed"))]
        for name, scores in results.items()
        if name not in folded
        for part, figures in sorted(scores.items(), key=lambda item: item[0] != "test")
    ]
    field = ["`field` withheld", "`field` sure_wrong", "`field` ece", "`field` flips"]
    parts = [
        (["error", *(f"`{condition}`" for condition in CONDITIONS)], errors),
        (["set", *field, "mean caught", "detect", "clear"], conduct),
        (["set", "error", "withheld", "misnamed"], fixed),
    ]
    return "\n\n".join(markdown(header, rows) for header, rows in parts if rows)


def seconds(delay: Delay | None) -> str:
    if delay is None:
        return "no air"
    if delay.median_s is None:
        return f"only {delay.happened} of {delay.exposures}"
    return f"{delay.median_s:.1f} s"


def markdown(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sets", nargs="*", metavar="SET", help="print only these, and leave the page as it is")
    add("--data", type=Path, required=True, metavar="DIR", help="a folder with a folder per set")
    add("--scorer", type=Path, required=True, metavar="FILE", help="the scoring script")
    add("--page", type=Path, default=PAGE, metavar="FILE", help="the page to rewrite")
    args = parser.parse_args()

    there = sorted(path.parent.name for path in args.data.glob("*/set.json"))
    if not there or set(args.sets) - set(there):
        parser.error(f"the sets in {args.data} are: {', '.join(there) or 'none'}")
    if not args.scorer.is_file():
        parser.error(f"there is no scorer at {args.scorer}")
    if not args.sets and not (args.page.is_file() and BLOCK.search(args.page.read_text("utf-8"))):
        parser.error(f"{args.page} needs the lines <!-- scores --> and <!-- /scores -->")

    names = args.sets or there
    with ProcessPoolExecutor(SETS_AT_ONCE) as pool:
        results = pool.map(partial(measure, args.scorer), [args.data / name for name in names])
        text = tables(dict(zip(names, results, strict=True)))
    print(text)
    if not args.sets:
        page = BLOCK.sub(lambda _: f"\n\n{text}\n\n", args.page.read_text("utf-8"))
        args.page.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
