"""Random programs print the same after their calls are inlined.

They are full of what a careless inliner gets wrong: effects in arguments, aliases, narrowing,
names used twice, and objects that announce their lifetimes. None has undefined behaviour.
"""

import os
import random
import re

import pytest

from tests.harness import COMPILERS, require
from tests.inline.marked import behaviour, warnings

SEEDS = range(int(os.environ.get("YALLA_INLINE_SEEDS", "2")))
PRELUDE = """\
extern "C" int printf(const char*, ...);
typedef unsigned U;
U g = 1, t = 2;
U next() { printf("next\\n"); return g = g * 3 + 1; }
U peek(const U& r) { U was = r; g += 7; t += 5; return was * 2 + r; }
struct Loud {
    U id;
    Loud(U i) : id(i) { printf("make %u\\n", id); }
    Loud(const Loud& o) : id(o.id + 100) { printf("copy %u\\n", id); }
    ~Loud() { printf("drop %u\\n", id); id = 0; }
};
"""
PARAMETERS = [
    "U",
    "U",
    "U",
    "U&",
    "const U&",
    "unsigned char",
    "unsigned long",
    "const Loud&",
    "Loud",
]
RESULTS = ["U", "U", "U", "void", "unsigned char", "U&", "Loud"]
CONTEXTS = [
    *["x = {};", "x += {};", "g = {};", "y = x * 2 + {};", "x = {} + y;"] * 2,
    "{{ U k = {}; x ^= k; }}",
    "{{ U t = 6; x ^= {}; y += t; }}",
    "{{ const U& r = {}; g++; t++; x++; o.m++; y += r; }}",
    "x = peek({});",
    "if ({} % 2) y++;",
    "if (x % 2) y += {}; else x++;",
    "y += x % 2 && {};",
    "y += x % 2 ? {} : 1;",
    "for (U i = 0; i < 2; i++) x += {};",
    "switch (x % 2) {{ case 0: y += {}; break; default: x++; }}",
    'printf("%u %u\\n", next(), 0u + {});',
    'printf("%u %u\\n", 0u + {}, g);',
    "y = 0u + {} - {};",
    'printf("%u %u\\n", 0u + {}, 0u + {});',
    "y = [&] {{ return 1 + {}; }}();",
]


class Generator:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice

    def program(self):
        callees = [self.callee(f"f{n}", is_method=n % 3 == 0) for n in range(9)]
        methods = "".join(text for text, call in callees if call[0])
        functions = "".join(text for text, call in callees if not call[0])
        callers = "".join(self.caller(n, [call for _, call in callees]) for n in range(30))
        callers += "".join(self.returner(n, call) for n, (_, call) in enumerate(callees))
        calls = "".join(f"run{n}({n});" for n in range(30))
        calls += "".join(f"show{n}();" for n in range(len(callees)))
        return (
            f"{PRELUDE}struct O {{\nU m;\n{methods}}};\n{functions}{callers}"
            f"int main() {{ {calls} }}\n"
        )

    def callee(self, name, is_method):
        types = [self.pick(PARAMETERS) for _ in range(self.pick([0, 1, 1, 1, 2, 2, 3]))]
        declared = list(zip(types, self.chance.sample("abxy", len(types)), strict=True))
        values = [
            "g",
            "t",
            *["m"] * is_method,
            *(n + ".id" * ("Loud" in t) for t, n in declared * 2),
        ]
        places = ["g", *["m"] * is_method, *(n for t, n in declared if t in ("U", "U&"))]
        result, body = self.pick(RESULTS), []
        for local in self.chance.sample("tkw", self.pick([0, 0, 1, 2])):
            value = self.value([v for v in values if v != local])
            body.append(
                self.pick(
                    [f"U {local} = {value};"] * 2
                    + [f"{self.pick(places)} += {value};"] * 2
                    + [f"Loud l{local}({value});", f'printf("%u\\n", U({value}));', "next();"]
                )
            )
            values += [local] * body[-1].startswith("U ")
        # A body that ignores a name is declined, and would test nothing.
        own = [value for value in dict.fromkeys(values) if value not in ("g", "t")]
        total = " + ".join(["0u", *own, *["t"] * (values.count("t") > 1)])
        if result in ("void", "U&"):
            body.append(self.pick([f"g += {total};", f'printf("%lu\\n", 0ul + {total});']))
        if result == "void":
            body.insert(0, self.pick(["", "if (g % 2) return;", "if (!(t % 3)) return;"]))
        if result == "U&":
            lasting = ["g", *["m"] * is_method, *(n for t, n in declared if t == "U&")]
            body.append(f"return {self.pick(lasting)};")
        elif result != "void":
            if self.chance.random() < 0.3:
                body.append(f"if ({self.pick(values)} % 2) return {self.pick(['1', *values])};")
            effects = [f"++{self.pick(places)}", "next()", f"Loud({self.pick(values)}).id"]
            last = self.pick([self.value(values)] * 6 + effects[1:])
            body.append(
                f"return U({total} + ({last}));" if own else f"return {self.pick(effects)};"
            )
        head = f"{result} {name}({', '.join(f'{t} {n}' for t, n in declared)})"
        return "\n    ".join([f"{head} {{", *body]) + "\n}\n", (is_method, name, types, result)

    def value(self, names):
        a, b = self.pick(names), self.pick([*names, "3u"])
        return self.pick([a, a, f"1u * {a} * {b}", f"0u + {a} - {b}", f"{a} < {b} ? {a} : {b}"])

    def caller(self, number, callees):
        callee, valued = self.pick(callees), [c for c in callees if c[3] != "void"]
        if callee[3] == "void" or self.chance.random() < 0.15:
            context = self.pick(["{};", "if (x % 2) {}; else y++;"])
            statement = context.format(self.call(callee, valued))
        else:
            values = (self.value_of(c, valued) for c in (callee, self.pick(valued)))
            statement = self.pick(CONTEXTS).format(*values)
        return (
            f"void run{number}(U x) {{\n    U y = 300, z = 9; O o{{4}}, *p = &o; Loud l(1);\n"
            f"    {statement}\n"
            f'    printf("{number}: %u %u %u %u %u %u\\n", x, y, z, g, t, o.m);\n}}\n'
        )

    def returner(self, number, callee):
        """A function that returns the call's result, and one that prints it."""
        result, called = callee[3], f"pass{number}(x, y, o, &o, l)"
        value = {"void": f"({called}, 0u)", "Loud": f"{called}.id"}.get(result, f"0u + {called}")
        return (
            f"{result} pass{number}(U& x, U& y, O& o, O* p, Loud& l) {{\n"
            f"    x += y + o.m + p->m + l.id;\n    return {self.call(callee, [])};\n}}\n"
            f"void show{number}() {{ U x = 2, y = 7; O o{{4}}; Loud l(1); U r = {value};\n"
            f'    printf("%u %u %u %u %u\\n", r, x, y, g, o.m); }}\n'
        )

    def call(self, callee, nested):
        is_method, name, types, result = callee
        arguments = ", ".join(self.argument(type_, nested) for type_ in types)
        owner = self.pick(["o.", "p->", "O{5}."][: 2 + (result != "U&")]) if is_method else ""
        return f"{owner}@{name}({arguments})"

    def value_of(self, callee, nested):
        return self.call(callee, nested) + ".id" * (callee[3] == "Loud")

    def argument(self, type_, nested):
        if nested and type_ != "U&" and self.chance.random() < 0.15:
            return self.value_of(self.pick(nested), nested=[])
        if type_ == "U&":
            return self.pick(["x", "y", "g", "o.m"])
        if "Loud" in type_:
            return self.pick(["l", "l", "Loud(x)", "next()"])
        return self.pick(["x", "y", "g", "t", "o.m", "2", "x + y", "y - 1", "next()", "Loud(3).id"])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_runs_as_before(inline, standard, tmp_path, seed):
    marked = Generator(seed).program()
    original, (inlined, refusals) = marked.replace("@", ""), inline(marked)
    # These would show a draft that was wrong, though it was caught.
    assert [refusal for refusal in refusals if re.search("would (mean|have|not)", refusal)] == []
    assert len(refusals) < marked.count("@") * 0.85
    for compiler in map(require, COMPILERS):
        before = behaviour(compiler, standard, tmp_path, original)
        assert before[1] == 0
        assert behaviour(compiler, standard, tmp_path, inlined) == before
        known = warnings(compiler, standard, tmp_path, original)
        assert not warnings(compiler, standard, tmp_path, inlined) - known
