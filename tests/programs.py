"""Random programs and random edits to them, for comparing the launcher with the plain build.

The functions are of every kind that an optimizer treats differently, and the statements
are those that it draws conclusions from: constants, statics, throws and addresses.
"""

import random

LIBRARY = """\
#pragma once
extern "C" int printf(const char*, ...);
namespace lib {
static unsigned file_state = 1;
inline unsigned shared_state = 2;
struct Guard {
  unsigned id;
  explicit Guard(unsigned id) : id(id) {}
  ~Guard() { printf("~%u ", id); }
};
struct Base { virtual ~Base() {} virtual unsigned run(unsigned) = 0; };
inline unsigned through(Base& base, unsigned x) { Guard guard(1); return base.run(x) + 1; }
inline unsigned bump() {
  static unsigned n; printf("b"); return ++n + ++file_state + ++shared_state; }
inline unsigned pick(unsigned x) { printf("u"); return x + 1; }
inline unsigned pick(double x) { printf("d"); return unsigned(x) + 2; }
template <class F> unsigned repeat(F f, unsigned x) {
  Guard guard(2);
  for (int i = 0; i < 2; ++i) x += f(x);
  return x;
}
template <class T>
unsigned visit(T& object, unsigned x) { Guard guard(3); return object.on(x) * 3; }
inline unsigned call(unsigned (*f)(unsigned), unsigned x) { printf("c"); return f(x); }
}
"""

# How a function is defined, and an expression that calls it.
KINDS = [
    ("unsigned f{n}(unsigned x) {body}", "f{n}(x)"),
    ("static unsigned f{n}(unsigned x) {body}", "f{n}(x)"),
    ("static unsigned f{n}(unsigned x) {body}", "f{n}(7)"),
    ("inline unsigned f{n}(unsigned x) {body}", "f{n}(x)"),
    ("namespace {{ unsigned f{n}(unsigned x) {body} }}", "lib::call(f{n}, x)"),
    ("template <class T> T f{n}(T x) {body}", "f{n}(x)"),
    ("struct S{n} {{ unsigned on(unsigned x) {body} }} s{n};", "lib::visit(s{n}, x)"),
    (
        "struct S{n} : lib::Base {{ unsigned run(unsigned x) {body} }} s{n};",
        "lib::through(s{n}, x)",
    ),
    (
        "namespace {{ struct S{n} : lib::Base {{ unsigned run(unsigned x) {body} }} s{n}; }}",
        "lib::through(s{n}, x)",
    ),
    ("static unsigned f{n}(unsigned x) {body}\nauto p{n} = f{n};", "(p{n}(x) + (p{n} == f{n}))"),
]
STATEMENTS = [
    "x = {k};",
    "x = x * {k} + 1;",
    "x += setting;",
    "setting += {k};",
    "x += started;",
    "x += table[x % 3]; table[{k} % 3] = x;",
    "x += __LINE__;\n",
    "\n",
    "if (x % 5 == {k}) throw x;",
    "{{ static unsigned calls = {k}; x += calls++; }}",
    "{{ lib::Guard guard({k}); x += {call}; }}",
    "x += {call};",
    "x += {call};",
    "try {{ x += {call}; }} catch (unsigned thrown) {{ x = thrown + {k}; }}",
    "x += lib::bump();",
    "x += lib::file_state++;",
    "x += lib::pick(x);",
    "x += lib::pick(x % 9 + 0.5);",
    "{{ unsigned y = {k}; x = lib::repeat([&y](unsigned x) {{ return y++ + {call}; }}, x); }}",
    "{{ double y = {k}; x = lib::repeat([y](auto x) {{ return x + unsigned(y); }}, x); }}",
    'printf("%u ", x);',
]
PRELUDE = """\
#include "lib.hpp"
static unsigned setting = 3;
static unsigned table[] = {4, 5, 6};
static const unsigned started = lib::bump();
"""


class Program:
    def __init__(self, seed, size=7):
        self.random = random.Random(seed)
        self.kinds = [self.random.choice(KINDS) for _ in range(size)]
        self.bodies = [self._body(number) for number in range(size)]
        self.main = [
            self._statement(size, template) for template in STATEMENTS if "throw " not in template
        ]

    def edit(self):
        """Change one function. Returns what undoes it."""
        saved = [list(body) for body in self.bodies], list(self.main)
        number = self.random.randrange(len(self.bodies) + 1)
        body = [*self.bodies, self.main][number]
        position = self.random.randint(0, len(body))
        added = [self._statement(number) for _ in range(self.random.randrange(3))]
        body[position : position + self.random.randrange(2)] = added
        return saved

    def undo(self, saved):
        self.bodies, self.main = saved

    def text(self):
        definitions = [
            kind[0].format(n=number, body=f"{{ {' '.join(body)} return x; }}")
            for number, (kind, body) in enumerate(zip(self.kinds, self.bodies, strict=True))
        ]
        calls = [f"x += {self._call(number)};" for number in range(len(self.kinds))]
        steps = "".join(
            f'  try {{ {step} }} catch (unsigned t) {{ printf("!%u", t); }} printf("[%u]", x);\n'
            for step in [*self.main, *calls]
        )
        return PRELUDE + "\n".join(definitions) + f"\nint main() {{\n  unsigned x = 1;\n{steps}}}\n"

    def _body(self, number):
        return [self._statement(number) for _ in range(self.random.choice([0, 1, 2, 6]))]

    def _statement(self, number, template=None):
        call = self._call(self.random.randrange(number)) if number else "x"
        template = template or self.random.choice(STATEMENTS)
        return template.format(k=self.random.randrange(5), call=call)

    def _call(self, number):
        return self.kinds[number][1].format(n=number)
