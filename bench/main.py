"""Run the benchmark's suites, and print their results as Markdown tables."""

import argparse
import importlib
from pathlib import Path

from harness import Bench

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; all if none")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the cases whose name holds this")
    parser.add_argument("--rounds", type=int, default=5, help="how often each command is timed")
    arguments = parser.parse_args()
    for name in arguments.suites or SUITES:
        if name not in SUITES:
            parser.error(f"unknown suite {name}; choose from {', '.join(SUITES)}")
        print(f"\n## {name}\n\n| case | jobtrace | beside | result | target |\n| --- | --- | --- | --- | --- |")
        importlib.import_module(f"suites.{name}").run(Bench(arguments.only, arguments.rounds))


if __name__ == "__main__":
    main()
