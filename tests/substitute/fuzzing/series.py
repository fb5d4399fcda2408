"""One program under one command, through a series of edits."""

import copy
import random
from typing import NamedTuple

from tests.substitute.fuzzing.builds import Workspace
from tests.substitute.fuzzing.cases import Case
from tests.substitute.fuzzing.programs import MAIN, OTHER, Author

EDITS_PER_PROGRAM = 25


class Step(NamedTuple):
    edit: str
    routes: list
    compiles: bool
    failure: Case | None


def choose_command(chance, compiler=None, level=None):
    standard = chance.choice([11, 14, 17, 17, 20, 20, 23])
    command = [compiler or chance.choice(["g++", "clang++-19"]), f"-std=c++{standard}"]
    command += [level or chance.choice(["-O0", "-O2"]), "-isystem", "vendor"]
    odds = {"-g": 0.7, "-fPIC": 0.3, "-Wall": 0.5, "-Wextra": 0.2, "-DNDEBUG": 0.2, "-MD": 0.3}
    command += [flag for flag, share in odds.items() if chance.random() < share]
    return command + ["-Werror"] * (chance.random() < 0.08), standard


def edit_program(root, seed, count=EDITS_PER_PROGRAM, compiler=None, level=None):
    """Yields a step for each edit. The same arguments give the same edits."""
    chance = random.Random(seed)
    command, standard = choose_command(chance, compiler, level)
    author = Author(chance, standard, chance.random() < 0.05, "-Werror" in command)
    launched = [MAIN, OTHER] if chance.random() < 0.25 else [MAIN]
    with Workspace(root, command, launched) as workspace:
        compiles = False
        while not compiles:
            base, effort = author.write(), chance.randrange(3)
            workspace.write(base.files())
            compiles, fault = workspace.snapshot(effort)
        history = [base]
        for _ in range(count):
            if fault:
                yield Step(
                    "snapshot", [], True, Case(command, launched, effort, base, base, fault, [])
                )
                return
            program = copy.deepcopy(history[-1])
            if len(history) > 1 and chance.random() < 0.15:
                del history[chance.choice([1, len(history) - 1]) :]
                edit, program = "undo", history.pop()
            else:
                edit = " and ".join(
                    author.edit(program) for _ in range(chance.choice([1, 1, 1, 3]))
                )
            workspace.write(program.files())
            routes, compiles, found = workspace.compare()
            failure = found and Case(command, launched, effort, base, program, found, routes)
            yield Step(edit, routes, compiles, failure)
            # A fault would show again in each later edit, and so would a mistake.
            history += [program] if (compiles and not found) or edit == "undo" else []
            if chance.random() < 0.06 and compiles and not found:
                base, effort, history = program, chance.randrange(3), [program]
                _, fault = workspace.snapshot(effort)
