"""A failing case: making it smaller, and keeping it with a script that repeats it."""

import copy
import difflib
import shlex
from dataclasses import dataclass, replace

from tests.substitute.fuzzing.builds import Fault, Workspace
from tests.substitute.fuzzing.programs import Program

_SCRIPT = """\
#!/bin/bash
# {summary}
cd "$(mktemp -d)"; mkdir vendor .yalla; printf '[substitute]\\nall = true\\n' >.yalla.toml
exec 9>.yalla/worker.lock; flock 9
CXX={command}; LAUNCHED="{launched}"
{before}
for f in $LAUNCHED; do python3 - $CXX -c $f -o y.o <<'END' || exit 1
import os, sys
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.generation.generate import Effort, generate
generate(CompileCommand(sys.argv[1:], os.getcwd()), effort=Effort({effort}))
END
done
{edit}
bad=0
for f in main other; do
  $CXX -c $f.cpp -o p-$f.o 2>p.err; echo "status $?" >>p.err
  [[ $LAUNCHED = *$f* ]] || {{ cp p-$f.o y-$f.o; continue; }}
  YALLA_VERBOSE=1 YALLA_VERIFY=1 yalla-cc $CXX -c $f.cpp -o v.o 2>&1 | grep ^yalla-cc: | tee said
  grep -qE 'DIFFERENCE|Error\\(' said && bad=1
  yalla-cc $CXX -c $f.cpp -o y-$f.o 2>y.err; echo "status $?" >>y.err
  diff p.err y.err || bad=1
  for word in $(grep -aos 'literal_[0-9]*_text' y-$f.o); do
    grep -q $word ./*pp || {{ echo "$word is still in the object"; bad=1; }}
  done
done
for w in p y; do (g++ $w-main.o $w-other.o -o program && ./program; echo "status $?") &>$w.out; done
[ -f p-main.o ] && {{ diff p.out y.out || bad=1; }}
echo "in $PWD"; exit $bad
"""


@dataclass(frozen=True)
class Case:
    command: list
    launched: list
    effort: int
    before: Program  # when the snapshot was made
    after: Program
    fault: Fault
    routes: list

    def script(self):
        before, after = self.before.files(), self.after.files()
        written = (f"cat >{name} <<'END'\n{text}END" for name, text in before.items())
        difference = "".join(
            line
            for name in before
            for line in difflib.unified_diff(
                before[name].splitlines(True), after[name].splitlines(True), name, name, n=1
            )
        )
        return _SCRIPT.format(
            summary=f"{self.fault.kind}: {self.fault.detail.strip().splitlines()[0]}",
            command=shlex.quote(" ".join(self.command)),
            launched=" ".join(self.launched),
            before="\n".join(written),
            effort=self.effort,
            edit=f"patch -s -p0 <<'END'\n{difference}END" if difference else "",
        )

    def keep(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        report = [" ".join(self.command), *self.routes, *self.fault]
        (folder / "fault.txt").write_text("\n".join(report) + "\n")
        (folder / "repro.sh").write_text(self.script())
        (folder / "repro.sh").chmod(0o755)

    def reduced(self, root):
        """With as few parts, and then statements, as still give the same kind of fault."""
        case = self
        for number in sorted({p.number for p in self.before.parts + self.after.parts})[::-1]:
            case = case._attempt(root, _drop_part, number)
        case = case._attempt(root, _drop_trivia, None)
        for part in case.after.parts:
            for slot in (slot for slot in part.holes if slot[0] == "B"):
                case = case._attempt(root, _empty_body, (part.number, slot))
        return case

    def _attempt(self, root, simplify, what):
        before, after = copy.deepcopy(self.before), copy.deepcopy(self.after)
        simplify(before, what)
        simplify(after, what)
        if (before, after) == (self.before, self.after):
            return self
        with Workspace(root, self.command, self.launched) as workspace:
            workspace.write(before.files())
            compiles, fault = workspace.snapshot(self.effort)
            routes = []
            if compiles and not fault:
                workspace.write(after.files())
                routes, _, fault = workspace.compare()
        if fault and fault.kind == self.fault.kind:
            return replace(self, before=before, after=after, fault=fault, routes=routes)
        return self


def _drop_part(program, number):
    program.parts = [part for part in program.parts if part.number != number]


def _drop_trivia(program, _):
    program.tops, program.includes = {}, []
    for part in program.parts:
        part.trivia = {}


def _empty_body(program, place):
    for part in program.parts:
        if part.number == place[0]:
            part.holes[place[1]] = []
