"""Compare random edits through the launcher with the plain build, and keep each that differs."""

import argparse
import contextlib
import itertools
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.substitute.fuzzing.series import EDITS_PER_PROGRAM, edit_program


def parse_arguments():
    parser = argparse.ArgumentParser("python -m tests.substitute.fuzzing", description=__doc__)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--compiler", help="default: g++ and clang++-19")
    kept = Path(tempfile.gettempdir(), "yalla-fuzzing")
    parser.add_argument("--keep", type=Path, default=kept, metavar="FOLDER")
    parser.add_argument("--no-reduce", action="store_true", help="keep failing cases as they are")
    parser.add_argument("--reasons", action="store_true", help="count the routes' reasons too")
    return parser.parse_args()


def steps(root, options):
    for program in itertools.count():
        seed = f"{options.seed}-{program}"
        for number, step in enumerate(edit_program(root, seed, compiler=options.compiler)):
            yield f"{seed}-{number}", step


def main():
    options = parse_arguments()
    routes, reasons, faults, seen = Counter(), Counter(), Counter(), set()
    done, folder = 0, tempfile.TemporaryDirectory(prefix="yalla-fuzzing-")
    with folder as scratch, contextlib.suppress(KeyboardInterrupt):  # the counts are still wanted
        root = Path(scratch).resolve()
        series = steps(root / "program", options)
        for done, (name, step) in enumerate(itertools.islice(series, options.edits), 1):
            for route in step.routes:
                short = re.match(r"(substituted: )?[^:,]*", route)[0]
                routes[short if step.compiles else "does not compile"] += 1
                reasons.update([re.sub(r"\d+", "N", route)] if step.compiles else [])
            if case := step.failure:
                faults[case.fault.kind] += 1
                gist = re.sub(r"_Z\w+|\d+", "", case.fault.detail.strip().splitlines()[-1])
                is_new = (key := (case.fault.kind, gist, case.command[0])) not in seen
                seen.add(key)
                if is_new and not options.no_reduce:
                    case = case.reduced(root / "reduced")
                case.keep(options.keep / name)
                print(f"{options.keep / name}: {case.script().splitlines()[1][2:]}", flush=True)
            if done % (10 * EDITS_PER_PROGRAM) == 0:
                print(f"{done} edits, {faults.total()} failing", flush=True)
        series.close()
    for route, count in (reasons if options.reasons else Counter()).most_common():
        print(f"{count:6}  {route}")
    print(f"{done} edits, {faults.total()} failing {dict(faults) or ''}")
    for route, count in routes.most_common():
        print(f"{count:6}  {route}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
