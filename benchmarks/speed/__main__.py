"""Measure Tutelage beside its peers on one core, and print the table as Markdown.

The exit status is 1 if a goal is missed. docs/speed.md gives the method.
"""

import argparse
import os
import sys

from benchmarks.speed.rows import ROWS, Machine, Row


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--only", action="append", choices=ROWS, help="may be repeated")
    parser.add_argument(
        "--jax-python", default=sys.executable, help="an interpreter that has peers.txt installed"
    )
    options = parser.parse_args()
    machine = Machine(options.jax_python, sorted(os.sched_getaffinity(0)))
    os.sched_setaffinity(0, machine.cores[-1:])  # which every subject inherits

    print("| Work | Tutelage | Against | Ratio | Goal |\n|---|--:|--:|--:|--:|")
    findings = []
    for name in options.only or ROWS:
        for finding in ROWS[name](machine):
            findings.append(finding)
            if isinstance(finding, Row):
                print(finding, flush=True)
    print(*(f"\n- {finding}" for finding in findings if isinstance(finding, str)), sep="")
    return 0 if all(finding.met for finding in findings if isinstance(finding, Row)) else 1


if __name__ == "__main__":
    sys.exit(main())
