"""Measure accuracy on sets of real recordings, and rewrite the tables of docs/accuracy.md."""

import argparse
import re
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tables import TABLES, Job
from tool import Tool

PAGE = Path(__file__).resolve().parents[2] / "docs" / "accuracy.md"
# The page names each table that it wants, and may name its sets: <!-- room wine dynamic -->
BLOCK = re.compile(r"(<!-- (\w+)([^>]*) -->).*?(<!-- /\2 -->)", re.DOTALL)
SETS_AT_ONCE = 2


def rows_of(table: str, job: Job) -> list[dict]:
    rows = [{"set": job.folder.name} | row for row in TABLES[table](job)]
    if rows:
        print(f"({table}: {job.folder.name} is done)", file=sys.stderr)
    return rows


def markdown(rows: list[dict]) -> str:
    def cell(value: object) -> str:
        return f"{value:.1f}" if isinstance(value, float) else str(value)

    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [header, ["---"] * len(header), *([row.get(x, "") for x in header] for row in rows)]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("only", nargs="*", help=f"only print these sets, or these tables: {', '.join(TABLES)}")
    add("--data", type=Path, required=True, help="a folder of sets; see benchmarks/README.md")
    add("--seed", type=int, default=0, help="chooses the room's trials and mishaps")
    add("--command", type=shlex.split, help="score another enose, or anything with its commands")
    args = parser.parse_args()

    there = sorted({path.relative_to(args.data).parts[0] for path in args.data.glob("*/**/*.csv")})
    if not there:
        parser.error(f"there is no set in {args.data}. benchmarks/README.md says where to get them")
    if unknown := set(args.only) - {*there, *TABLES}:
        parser.error(f"{unknown.pop()} is no table and no set. The sets are {', '.join(there)}")
    tool = Tool(args.command) if args.command else Tool()

    def measure(table: str, names: list[str]) -> str:
        jobs = [Job(args.data / name, tool, args.seed) for name in names or there]
        with ProcessPoolExecutor(SETS_AT_ONCE) as pool:
            rows = [row for part in pool.map(partial(rows_of, table), jobs) for row in part]
        text = markdown(rows) if rows else f"No set here has what `{table}` needs."
        print(text, end="\n\n", flush=True)
        return text

    def rewrite(block: re.Match[str]) -> str:
        return f"{block[1]}\n\n{measure(block[2], block[3].split())}\n\n{block[4]}"

    if args.only or args.command or args.seed:
        for table in [name for name in args.only if name in TABLES] or ["scores"]:
            measure(table, [name for name in args.only if name not in TABLES])
    else:
        PAGE.write_text(BLOCK.sub(rewrite, PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
