"""Regenerate the README beside this file, and its plots, from the public recordings."""

import argparse
import sys
from pathlib import Path

import bayes_sweep
import oil_refinement
import sniff_scores
import toy_example
from page import Page

from enose.formats.reader import read_logs

INTRODUCTION = """
# The two papers, reproduced

`make reproduce DATA=FOLDER` writes this page and its plots; edit the scripts beside it instead.
The manual has [the papers](../../docs/papers.md) and [the library calls](../../docs/methods.md).

The recordings are public, and were made and labelled by others:

- `cyranose`: 32 polymer channels; four essential oils and blanks. From
  audreytjokro/realsense-apriltag.
- `uma`: 4 MOX sensors; four vapors and no air. DS-UMA (Schleif et al. 2016), from a copy in
  yildirimozal/cnn-enose. Its rate and class names are inferred.
- `dynamic`: 16 MOX sensors; CO, ethylene, their mixture and air. Fonollosa et al. 2015 (UCI 322),
  from a copy in SuperAIfuture/E-nose.

Every accuracy is on whole recordings that were held out. In `cyranose` the odor is confounded with
the date of recording, which flatters every method.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds SET/fold*/ for each set")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="where to write")
    args = parser.parse_args()
    sets = {}
    for name in ("cyranose", "uma", "dynamic"):
        if not (folds := sorted((args.data / name).glob("fold*"))):
            parser.error(f"{args.data / name} has no fold folders; README.md names the sources")
        sets[name] = [read_logs([fold]) for fold in folds]

    page = Page(args.out)
    page.text(INTRODUCTION)
    toy_example.write(page)
    oil_refinement.write(page, sets["cyranose"])
    sniff_scores.write(page, sets)
    bayes_sweep.write(page, [recording for fold in sets["uma"] for recording in fold])
    print(f"wrote {page.save()}", file=sys.stderr)


main()
