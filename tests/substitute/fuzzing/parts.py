"""What the random programs are made of.

In a template, `$` is the part's number, `@B` some statements that work on `x`, `@K` a constant,
`@S` a string literal and `@C` a call to an earlier part. Backquotes hold alternatives; those
that start with the same `letter=` change together.
"""

from typing import NamedTuple

LIBRARY = """\
#pragma once
extern "C" int printf(const char*, ...);
#define LIB_CHECK(c) ((c) ? 0 : printf("%s:%d: %s: %s\\n", __FILE__, __LINE__, __func__, #c))
#define LIB_JOIN_(a, b) a##b
#define LIB_JOIN(a, b) LIB_JOIN_(a, b)
#define LIB_TEST(name) \\
  struct name##_test : lib::Test { name##_test() : Test(#name, __LINE__) {} void run(); }; \\
  static name##_test name##_instance; \\
  void name##_test::run()
namespace lib {
static unsigned file_state = 1;
inline unsigned& shared_state() { static unsigned state = 2; return state; }
struct Guard {
  unsigned id;
  explicit Guard(unsigned id) : id(id) {}
  ~Guard() { printf("~%u ", id); }
};
struct Base {
  virtual ~Base() {}
  virtual unsigned run(unsigned) = 0;
  virtual unsigned extra(unsigned x) { printf("e"); return x + 9; }
};
inline unsigned through(Base& base, unsigned x) { Guard guard(1); return base.extra(base.run(x)); }
inline unsigned bump() { static unsigned n; printf("b"); return ++n + ++shared_state(); }
inline unsigned pick(unsigned x) { printf("u"); return x + 1; }
inline unsigned pick(double x) { printf("d"); return unsigned(x) + 2; }
inline unsigned rare(unsigned x) { for (int i = 0; i < 2; ++i) printf("r"); return x ^ 5; }
inline unsigned where(unsigned line = __builtin_LINE()) { return line; }
inline unsigned call(unsigned (*f)(unsigned), unsigned x) { printf("c"); return f(x); }
template <class F> unsigned repeat(F f, unsigned x) {
  Guard guard(2);
  for (int i = 0; i < 2; ++i) x += f(x);
  return x;
}
template <class T> unsigned visit(T& object, unsigned x) { Guard g(3); return object.on(x) * 3; }
template <class T> struct Box {
  T* item;
  Box() : item(new T()) {}
  Box(const Box& other) : item(new T(*other.item)) {}
  ~Box() { delete item; }
  T* operator->() const { return item; }
  unsigned size() const { printf("z"); return sizeof(T); }
};
template <class T> struct Traits { static unsigned weight() { return 1; } };
template <class T> unsigned weigh(const T&) { printf("w"); return Traits<T>::weight(); }
template <class T> auto probe(T& t, int) -> decltype(t.hook()) { printf("h"); return t.hook(); }
template <class T> unsigned probe(T&, long) { printf("n"); return 0; }
template <class T> unsigned code(const T&) { return 11; }
template <class T> unsigned encode(const T& t) { printf("k"); return code(t); }
template <class T> bool same(const T& a, const T& b) { printf("="); return a == b; }
template <class T> struct Counted { static unsigned id; };
template <class T> unsigned Counted<T>::id = printf("+");
struct Test {
  Test(const char* name, int line) { printf("%s@%d ", name, line); }
  virtual void run() = 0;
};
}
"""
PLUGIN = """\
#ifndef LIB_PLUGIN
#define LIB_PLUGIN 4
#include <lib.hpp>
namespace lib {
inline unsigned pick(float x) { printf("f"); return unsigned(x) + 3; }
static const int plugged = printf("plugin ");
}
#endif
"""
OPTIONAL = """\
#pragma once
#define OPTIONAL 6
inline unsigned choose(char) { return 21; }
"""


class Kind(NamedTuple):
    """`header` may be in either header, or in the source if there is no `other`."""

    use: str
    source: str = ""
    header: str = ""
    other: str = ""
    standard: int = 11
    include: str = ""


def _body(head, result="x"):
    return f"{head} {{\n@B\n  return {result};\n}}\n"


_F = _body("unsigned f$(unsigned x)")
_ON = _body("unsigned on(unsigned x)")
_RUN = _body("unsigned run(unsigned x) override")

KINDS = {
    "function": Kind("f$(x)", f"`|static |inline |__attribute__((noinline)) `{_F}"),
    "constant argument": Kind("f$(`7|8|x`)", f"static {_F}"),
    "callback": Kind("lib::call(f$, x)", f"namespace {{\n{_F}}}\n"),
    "address": Kind("(p$(x) + (p$ == f$))", f"static {_F}auto `|const `p$ = f$;\n"),
    "namespace": Kind("n$::f$(x)", f"namespace n$ {{\n`v=|inline namespace v {{`\n{_F}`v=|}}`\n}}"),
    "C linkage": Kind("f$(x)", f'`|extern "C" `{_F}'),
    "signature": Kind(
        "f$(x)",
        _body(
            "unsigned f$(`t=unsigned|unsigned char|const unsigned long&` `n=a|b`, unsigned more)",
            "x + more",
        ).replace("@B", "  unsigned x = unsigned(`n=a|b`);\n@B"),
        "unsigned f$(`t=unsigned|unsigned char|const unsigned long&`, unsigned = @K);",
        other="// f$ is in main.cpp",
    ),
    "defined elsewhere": Kind(
        "unsigned(f$(x))",
        header="`r=unsigned|unsigned char|double` f$(unsigned)`|| __attribute__((cold))`;",
        other=_body("`r=unsigned|unsigned char|double` f$(unsigned x)"),
    ),
    "overload": Kind(
        "(f$(x) + g$())",
        "inline unsigned f$(long) { return @K; }\n"
        "`|inline unsigned f$(unsigned) { return 77; }|unsigned f$(char*);`\n"
        "unsigned g$() { return f$(2u); }\n",
    ),
    "inline": Kind("f$(x)", header=f"inline `|__attribute__((always_inline)) `{_F}"),
    "template": Kind(
        "f$<`unsigned|unsigned long|unsigned short`>(x)",
        header=_body("template <class T, int N = @K>\nunsigned f$(T x)", "x + N"),
    ),
    "specialization": Kind(
        "(f$(x) + f$('c'))",
        "template <class T> unsigned f$(T) { return @K; }\n"
        "`|template <> unsigned f$(char) { return 50; }|template unsigned f$(char);`\n",
    ),
    "class template": Kind(
        "S$<`char|long`>().on(x)",
        header="template <class T> struct S$ {\n  T items[`2|3`];\n  static unsigned uses;\n"
        + _body("unsigned on(unsigned x)", "x + sizeof items + uses++")
        + "};\ntemplate <class T> unsigned S$<T>::uses = @K;\n",
    ),
    "handler": Kind("lib::visit(s$, x)", f"struct S$ {{\n{_ON}}} s$;\n"),
    "subclass": Kind(
        "lib::through(s$, x)",
        f"`a=|namespace {{`\nstruct S$ `|final `: lib::Base {{\n{_RUN}"
        "  `|unsigned extra(unsigned x) override { return x + 2; }`\n} s$;\n`a=|}`\n",
    ),
    "hierarchy": Kind(
        "f$(D$(), x)",
        "unsigned B$::key() const { return @K; }\n"
        + _body("unsigned D$::get(unsigned x) const")
        + "unsigned f$(const B$& b, unsigned x) { return b.get(x) + b.key() + sizeof b; }\n",
        "struct B$ {\n  `|virtual unsigned first() const { return 1; }`\n"
        "  `virtual |virtual |`unsigned get(unsigned x) const { return x + @K; }\n"
        "  `virtual |`unsigned key() const;\n};\n"
        "struct D$ : `|virtual `B$ {\n  unsigned get(unsigned x) const;\n};\n"
        "unsigned f$(const B$&, unsigned);\n",
        other="unsigned g$(const D$& d) { return d.get(1); }",
    ),
    "cast": Kind(
        "f$(x)",
        "struct A$ { virtual ~A$() {} };\nstruct M$ { long m = @K; virtual ~M$() {} };\n"
        "struct D$ : `A$, M$|M$, A$|A$` {};\nstatic A$* make$() { static D$ d; return &d; }\n"
        "unsigned f$(unsigned x) { M$* m = dynamic_cast<M$*>(make$()); return m ? m->m : x; }\n",
    ),
    "layout": Kind(
        "f$(x)",
        "unsigned f$(unsigned x) {\n  lib::Box<S$> box;\n  fill$(*box.item);\n"
        "  lib::Box<S$> copy(box);\n  return x + copy->b + copy->a + copy.size();\n}\n",
        "`p=|#pragma pack(push, 1)`\nstruct S$ {\n  `|char first = 1;|double first = 2;`\n"
        "  `char|short|long` a = @K;\n  unsigned b`|| : 5`;\n  `|unsigned more() const;`\n};\n"
        "`p=|#pragma pack(pop)`\nvoid fill$(S$&);\nunsigned f$(unsigned);\n",
        other="void fill$(S$& s) { s.b = @K; }",
    ),
    "special members": Kind(
        "f$(x)",
        "static unsigned take$(S$ s) { return s.v; }\n"
        "unsigned f$(unsigned x) { W$ w; W$ copy = w; return x + take$(copy.s); }\n",
        "struct S$ {\n  unsigned v;\n  S$() : v(@K) {}\n"
        "  `|S$(const S$& o) : v(o.v + 1) {}`\n  `|~S$() { printf(@S); }`\n};\n"
        "struct W$ { S$ s; `|S$ t;` };\n",
    ),
    "members apart": Kind(
        "S$(x).on(x)",
        "S$::S$(unsigned x) : v(`x|x + 1|3`) {\n@B\n}\nS$::~S$() { printf(@S); }\n"
        + _body("unsigned S$::on(unsigned x) `c=|const`", "x + v + shared")
        + "unsigned S$::shared = `4|5|lib::bump()`;\n",
        "class S$ {\n public:\n  explicit S$(unsigned);\n  `|virtual `~S$();\n"
        "  unsigned on(unsigned) `c=|const`;\n private:\n  `|unsigned spare = 0;`\n"
        "  unsigned v;\n  static unsigned shared;\n};\n",
        other="// S$ is in main.cpp",
    ),
    "operators": Kind(
        "f$(x)",
        "struct S$ {\n  unsigned v;\n  operator unsigned() const { return v % @K; }\n};\n"
        "`|inline bool operator==(S$, S$) { return false; }`\n"
        "`|inline unsigned operator+(S$ a, unsigned b) { return a.v * b; }`\n"
        "unsigned f$(unsigned x) { S$ s{x}; return (s + 2u) + lib::same(s, s); }\n",
    ),
    "hooks": Kind(
        "f$(x)",
        "unsigned f$(unsigned x) {\n  S$ s;\n  x += lib::probe(s, 0);\n  x += lib::weigh(s);\n"
        "  return x + lib::encode(s);\n}\n",
        "struct S$ {\n  `|unsigned hook() { return 31; }|unsigned hook() { return 32; }`\n};\n"
        "`|inline unsigned code(const S$&) { return 12; }`\n"
        "`|namespace lib { template <> struct Traits<S$> "
        "{ static unsigned weight() { return 8; } }; }`\n",
    ),
    "alias": Kind(
        "f$(x)",
        "unsigned f$(unsigned x) { return lib::pick(T$(x % 99)) + sizeof(U$); }\n",
        "`typedef unsigned T$;|using T$ = double;`\nstruct U$ { T$ t[@K]; };\n",
    ),
    "enumeration": Kind(
        "f$(x)",
        "unsigned f$(unsigned x) {\n  switch (x % 7) {\n    case A$: return sizeof(E$);\n"
        "    case B$: throw x;\n    case C$: printf(@S); break;\n    case 5: x += 2;\n"
        "    `// fall through|break;|`\n    case 6: return lib::bump();\n  }\n  return x;\n}\n",
        "enum E$ `|: char `{\n  `|Z$,`\n  A$,\n  B$`|| = 3`,\n  C$\n};\n",
    ),
    "constexpr": Kind(
        "f$(x)",
        "static unsigned t$[c$(2)];\n`|static_assert(k$ > 0, @S);`\n"
        "unsigned f$(unsigned x) { return x + sizeof t$ + c$(x) + t$[0]++ + k$; }\n",
        "constexpr unsigned k$ = @K;\nconstexpr unsigned c$(unsigned x) { return x * @K + k$; }\n",
    ),
    "macro": Kind(
        "f$(x)",
        "`|#undef M$`\n#ifndef M$\n#define M$(v) 40\n#endif\n"
        "unsigned f$(unsigned x) {\n#if L$ > 1\n@B\n#else\n@B\n#endif\n  return M$(x);\n}\n",
        "#define L$ `1|2`\n#define M$(v) \\\n  ((v) + `1|2|__LINE__|lib::bump()`)\n",
    ),
    "macro that defines": Kind(
        "f$(x)",
        "#define D$(name, value) unsigned name(unsigned x) { return x `+|*` value; }\n"
        "D$(f$,\n   `1|2|__LINE__`)\n",
    ),
    "global": Kind(
        "f$(x)",
        "`|static |const |static const |thread_local `unsigned g$ = `0|5|6|lib::bump()|__LINE__`;\n"
        "unsigned f$(unsigned x) { return x + `g$|g$|1`; }\n",
    ),
    "written global": Kind(
        "f$(x)",
        "static unsigned g$ = @K;\nvoid set$(unsigned x) { `(void)x;|g$ = x;` }\n"
        "unsigned f$(unsigned x) { set$(x); return x + g$; }\n",
    ),
    "shared global": Kind(
        "(x + g$++)", "unsigned g$ = `0|3|lib::bump()`;", "extern unsigned g$;", "// g$"
    ),
    "object": Kind(
        "x", "`static ||thread_local `lib::Guard g$(@K);\n`|static lib::Guard h$(9);`\n"
    ),
    "table": Kind(
        "f$(x)",
        "static const char* `|const `t$[] = {\n  @S,\n  @S,\n  `|@S,`\n};\n"
        'unsigned f$(unsigned x) { return x + printf("%s", t$[x % (sizeof t$ / sizeof *t$)]); }',
    ),
    "static array": Kind(
        "f$(x)",
        'struct S$ { const char* s; ~S$() { printf("%s", s); } };\n'
        + _F.replace("@B", "  static S$ all[] = {{@S}, {@S}};\n  x += all[0].s[0];\n@B"),
    ),
    "start-up function": Kind(
        "x", "`__attribute__((constructor))|__attribute__((destructor))|` void f$() { printf(@S); }"
    ),
    "registration": Kind(
        "f$(x)", "struct S$;\nunsigned f$(unsigned x) { return x + `lib::Counted<S$>::id|0`; }\n"
    ),
    "test": Kind(
        "(t$_instance.run(), x)", "LIB_TEST(t$) {\n  unsigned x = @K;\n@B\n  LIB_CHECK(x == 0);\n}"
    ),
    "named by its line": Kind("x", "static lib::Guard LIB_JOIN(guard, __LINE__)(@K);\n"),
    "lambda": Kind("f$(x)", _body("static auto f$ = [](unsigned x) -> unsigned")[:-1] + ";\n"),
    "exception": Kind(
        "f$(x)",
        "struct B$ { unsigned v = @K; };\nstruct E$ `: B$ ||: private B$ `{};\n"
        "static void raise$(unsigned x) { `if (x % 2) throw E$();|throw E$();|(void)x;` }\n"
        "unsigned f$(unsigned x) {\n  try { lib::Guard g(4); raise$(x); }\n"
        "  catch (const B$& b) { return b.v; } catch (...) { return 1; }\n  return x;\n}\n",
    ),
    "using": Kind(
        "n$::f(x)",
        "namespace a$ { inline unsigned g(unsigned) { return @K; } }\n"
        "namespace b$ { inline unsigned g(unsigned) { return 60; } }\n"
        "namespace n$ {\n`using namespace a$;|using namespace b$;|using b$::g;`\n"
        "unsigned f(unsigned x) { return g(x); }\n}\n",
    ),
    "diagnostic pragma": Kind(
        "f$(x)",
        '#pragma GCC diagnostic push\n`|#pragma GCC diagnostic ignored "-Wunused-variable"`\n'
        + _F.replace("@B", "  `|int idle;`\n@B")
        + "#pragma GCC diagnostic pop\n",
    ),
    "visibility": Kind(
        "f$(x)", f"#pragma GCC visibility push(`default|hidden`)\n{_F}#pragma GCC visibility pop\n"
    ),
    "attribute": Kind("f$(x)", f"`|__attribute__((deprecated))|__attribute__((weak))`\n{_F}"),
    "helper": Kind(
        "f$(x)",
        _body("static unsigned h$(unsigned x)")
        + "unsigned f$(unsigned x) { return `h$(x)|h$(3)|x`; }\n",
    ),
    "deduced": Kind(
        "f$(x)",
        _body("auto h$(unsigned x)", "`x|x % 9 + 0.5`")
        + "unsigned f$(unsigned x) { return lib::pick(h$(x)); }\n",
        standard=14,
    ),
    "inline variable": Kind(
        "(x + v$++)", header="inline unsigned v$ = `1|2|lib::bump()`;\n", standard=17
    ),
    "bindings": Kind(
        "f$(x)",
        "unsigned f$(unsigned x) { auto [a, b] = S$(); return x + a * 3 + b; }\n",
        "struct S$ { `unsigned a = 1, b = 2;|unsigned b = 2; char a = 1;` };\n",
        standard=17,
    ),
    "concept": Kind(
        "f$(x)",
        header="template <class T> concept C$ = sizeof(T) `>|<` 2;\n"
        "template <class T> unsigned f$(T) { return @K; }\n"
        + _body("template <C$ T> unsigned f$(T x)"),
        standard=20,
    ),
    "source location": Kind(
        "f$(x)",
        "static unsigned at$(std::source_location l = std::source_location::current()) {\n"
        '  return l.line() * 100 + l.column() + printf("%s", l.function_name());\n}\n'
        + _body("unsigned f$(unsigned x)", "x +` |   `at$()"),
        standard=20,
        include="source_location",
    ),
    "assertion": Kind(
        "f$(x)", _F.replace("@B", "@B\n  assert(x != `12345|54321`);"), include="assert.h"
    ),
    "list": Kind(
        "f$(x)",
        "unsigned f$(unsigned x) {\n  static const std::initializer_list<int> l = {@K, `2|2, 3`};\n"
        "  for (int i : l) x += i;\n  return x;\n}\n",
        include="initializer_list",
    ),
}

# These take several times longer to compile, so few programs have them.
COSTLY_KINDS = {
    "vector": Kind(
        "f$(x)",
        "struct S$ { `|long pad = 0; `unsigned v = @K; };\n"
        "unsigned f$(unsigned x) {\n  std::vector<S$> v(@K);\n"
        "  `|v.push_back(S$());|v.resize(9);|v.erase(v.begin());`\n"
        "  for (auto& s : v) x += s.v;\n@B\n  return x;\n}\n",
        include="vector",
    ),
    "map": Kind(
        "f$(x)",
        "struct L$ { bool operator()(int a, int b) const { return a `<|>` b; } };\n"
        "static std::map<int, `int|long`, L$> m$ = {{1, @K}, {2, 7}};\n"
        "unsigned f$(unsigned x) { `|m$[0] = 3;|m$.erase(9);` return x + m$.begin()->second; }\n",
        include="map",
    ),
}

# Safe in a function that two sources define, as they name nothing that is one file's own.
SHARED_STATEMENTS = [
    "x = @K;",
    "x = x * @K + 1;",
    "x += __LINE__;",
    "x += lib::where();",
    "LIB_CHECK(x == @K);",
    "if (x % 11 == @K) throw unsigned(x);",
    "{ static unsigned calls = @K; x += calls++; }",
    "{ static lib::Guard once(@K); }",
    "{ lib::Guard guard(@K); x += @C; }",
    "x += @C;",
    "x += @C;",
    "try { x += @C; } catch (unsigned thrown) { x = thrown + @K; }",
    "x += lib::bump();",
    "x += lib::rare(x);",
    "x += lib::pick(unsigned(x));",
    "x += lib::pick(x % 9 + 0.5);",
    "x += lib::Box<short>().size();",
    "{ unsigned y = @K; x = lib::repeat([&y](unsigned x) { return y++ + @C; }, x); }",
    "{ struct L { unsigned on(unsigned v) { return v + @K; } } l; x = lib::visit(l, x); }",
    "for (unsigned i = 0; i < x % 4; ++i)\n    x += i * @K;",
    "printf(@S);",
    'printf("%s %u ", @S, unsigned(x));',
    'printf("%s ", __PRETTY_FUNCTION__);',
]
OWN_STATEMENTS = [
    "x += setting;",
    "setting += @K;",
    "x += started;",
    "x += table[x % 3]; table[@K % 3] = x;",
    "x += lib::file_state++;",
    "x += lib::pick(1.5f) + choose('c');",
    "x += __COUNTER__;",
    "#ifdef OPTIONAL\n  x += OPTIONAL;\n#endif",
]
WARNINGS = [
    "{ int unused; }",
    "{ int i = @K; x += i < x; }",
    'printf("%ld", sizeof(char[@K]) ? 0L : 1L, 0);',
    "if (x == 99)\n    x++;\n    x++;",
    "x == 1;",
]
ERRORS = ["x = undeclared;", "x +;", "{", "lib::Box<void>().size();", "lib::visit(x, x);", '"']
TRIVIA = [
    "",
    "\n\n",
    "// a note",
    "// }",
    "/* a longer\n   note { */",
    "#if 0\nnot code\n#endif",
    "#define SPARE 1",
    "\n" * 130,
]
