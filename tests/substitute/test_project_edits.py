"""The edits that people make most: to headers, includes and declarations, and lines that move."""

from typing import NamedTuple

import pytest

from tests.harness import NO_FUNCTION, PATCH, PLAIN, REAL_HEADERS, STORED, Project

pytestmark = pytest.mark.newest

FILES = {
    "vendor/kit.hpp": """\
#pragma once
extern "C" int printf(const char*, ...);
#define CASE(name) \\
  static void name(); \\
  static kit::Case name##_case(#name, __LINE__, name); \\
  static void name()
#define EXPECT(c) printf("%s:%d: %s is %d\\n", __FILE__, __LINE__, #c, int(c))
namespace kit {
struct Case { Case(const char* n, int line, void (*f)()) { printf("%s@%d\\n", n, line); f(); } };
template <class T> void log(T value) { for (int i = 0; i < 2; ++i) printf("%g ", double(value)); }
template <class T> struct Owner {
  T* item = new T();
  ~Owner() { printf("freed %zu\\n", sizeof(T)); delete item; }
};
template <class F> int twice(F f) { printf("twice "); return f(f(1)); }
inline int banner() { return printf("kit\\n"); }
}
""",
    "vendor/extra.hpp": "#pragma once\nnamespace kit { inline int extra() { return 12; } }\n",
    "vendor/loud.hpp": '#pragma once\n#include <kit.hpp>\nstatic int told = printf("loud ");\n',
    "limits.hpp": "#pragma once\n#define LIMIT 100\nconstexpr int slots = 2;\n",
    "account.hpp": """\
#pragma once
#include <kit.hpp>

#include "limits.hpp"

enum class State { open, closed };

class Account {
 public:
  virtual ~Account() {}
  virtual int fee() const { return 1; }
  void deposit(int amount, int bonus = 0);
  int balance() const { return total_; }
  int where() const { return __LINE__; }
  int never_called() const { return 5; }

 private:
  int total_ = 0;
  [[maybe_unused]] int history_[slots] = {};
};

struct Report { int pages; };
int audit(const Account& account);
""",
    "audit.cpp": '#include "account.hpp"\nint audit(const Account& a) { return a.fee(); }\n',
    "main.cpp": """\
#include "account.hpp"

#include <assert.h>
#include <loud.hpp>
#include <source_location>

void Account::deposit(int amount, int bonus) {
  assert(amount != 13);
  total_ += amount < LIMIT ? amount + bonus : LIMIT;
}

struct Step {
  explicit Step(int by) : by(by) {}
  int operator()(int value) const { return value + by; }
  int by;
};

template <class T> T halved(T value) { return value / 2; }
auto rate() { return 3; }
constexpr int squared(int n) { return n * n; }
int rounded(int cents) { return cents / 10 * 10; }
int spare() { return 1; }

void trace(std::source_location at = std::source_location::current()) {
  printf("%u:%u\\n", at.line(), at.column());
}

CASE(first) {
  EXPECT(rounded(15) == 10);
}

CASE(second) {
  trace();
  EXPECT(halved(8) == 4);  // as on line 34
}

int main() {
  kit::Owner<Account> owner;
  Account& account = *owner.item;
  account.deposit(150);
  account.deposit(5);
  kit::log(account.balance() + rate());
  char cells[squared(2)];
  printf("%d %d %zu\\n", account.where(), audit(account), sizeof cells);
  printf("%d %d\\n", kit::twice(Step(2)), int(State::closed));
  return 0;
}
""",
}


class Edit(NamedTuple):
    old: str
    new: str
    route: str | dict = PATCH
    file: str = "main.cpp"


def in_header(old, new, route=PATCH):
    return Edit(old, new, route, "account.hpp")


ONLY_MOVES = {"": NO_FUNCTION, "clang++-19 -O2": f"{PATCH}, 2 function"}
MOVED_LINES = {
    "comment at the top": Edit('#include "acc', '// Accounts.\n#include "acc', ONLY_MOVES),
    "comment above the tests": Edit("CASE(first)", "/* One\n   two */\nCASE(first)", ONLY_MOVES),
    "comment at the end of a line": Edit("return 0;", "return 0;  // fine", NO_FUNCTION),
    "blank line removed": Edit("};\n\ntemplate", "};\ntemplate", ONLY_MOVES),
    "many lines": Edit("struct Step", "\n" * 300 + "struct Step", PATCH),
    "blank line in a test": Edit("  trace();", "\n  trace();"),
    "statement in the first test": Edit("  EXPECT(r", "  EXPECT(spare());\n  EXPECT(r"),
    "column of a source location": Edit("  trace();", "      trace();"),
    "function reformatted": Edit("cents) { return", "cents)\n{\n  return"),
    "assertion that moves and fails": Edit("  assert(amount != 13);", "\n\n  assert(amount != 5);"),
    "functions swapped": Edit(
        "auto rate() { return 3; }\nconstexpr int squared(int n) { return n * n; }",
        "constexpr int squared(int n) { return n * n; }\nauto rate() { return 3; }",
    ),
}
DECLARATIONS = {
    "new function": Edit("int main", "int added() { return spare(); }\nint main"),
    "removed function": Edit("int spare() { return 1; }\n", "", ONLY_MOVES),
    "new test": Edit("CASE(second)", "CASE(added) { EXPECT(true); }\nCASE(second)"),
    "removed test": Edit("CASE(first) {\n  EXPECT(rounded(15) == 10);\n}\n", ""),
    "new class": Edit("int main", "struct Free : Account { int fee() const; };\nint main"),
    "new global": Edit("CASE(second)", "int started = kit::banner();\nCASE(second)"),
    "new static_assert": Edit("int main", "static_assert(squared(3) == 9);\nint main"),
    "failing static_assert": Edit("int main", "static_assert(slots > 2);\nint main", REAL_HEADERS),
    "signature": Edit("int rounded(int cents)", "long rounded(char cents)"),
    "parameter name": Edit("(int cents) { return cents", "(int sum) { return sum"),
    "initializer list": Edit("by(by)", "by(by + 1)"),
    "template": Edit("value / 2", "value / 4"),
    "functor": Edit("value + by", "value * by"),
    "deduced return type": Edit("return 3;", "return 3.5;"),
    "constexpr function": Edit("n * n", "n * n * n"),
    "first use of a library's function": Edit("return 0;", "return kit::banner();"),
    "log line with a new type": Edit("return 0;", "kit::log(1.5f); return 0;"),
}
INCLUDES = {
    "unused include": Edit("#include <assert", "#include <extra.hpp>\n#include <assert"),
    "include and its use": Edit(
        "int spare() { return 1; }", "#include <extra.hpp>\nint spare() { return kit::extra(); }"
    ),
    "include that was read already": Edit(
        "#include <assert", "#include <kit.hpp>\n#include <assert"
    ),
    "removed include with an initializer": Edit("#include <loud.hpp>\n", ""),
    "removed include that is needed": Edit("#include <assert.h>\n", "", PLAIN),
    "missing file": Edit("<loud.hpp>", "<absent.hpp>", PLAIN),
    "macro that an include reads": Edit("#include <assert", "#define NDEBUG\n#include <assert"),
    "include in a header": in_header(
        "#include <kit.hpp>", "#include <kit.hpp>\n#include <extra.hpp>"
    ),
}
HEADERS = {
    "comment": in_header("struct Report", "// For auditors.\nstruct Report", NO_FUNCTION),
    "comment above a use of __LINE__": in_header("class Account", "//\nclass Account", PATCH),
    "new method": in_header(" private:", "  void close();\n private:", PATCH),
    "body that this file does not use": in_header("return 5;", "return 6;", PATCH),
    "class that this file does not use": in_header(
        "int pages;", "long pages, n;", f"{PATCH}, 2 function"
    ),
    "new member": in_header("  int total_", "  [[maybe_unused]] long opened_ = 7;\n  int total_"),
    "default member initializer": in_header("total_ = 0", "total_ = 30"),
    "inline body": in_header("return total_;", "return -total_;"),
    "virtual body": in_header("return 1;", "return 2;"),
    "new virtual function": in_header(
        "  virtual int fee", "  virtual void f() {}\n  virtual int fee"
    ),
    "default argument": in_header("bonus = 0", "bonus = 4"),
    "enumerator": in_header("open, ", "open, frozen, "),
    "better overload": in_header(
        "struct Report", "namespace kit { inline void log(int) {} }\nstruct Report", route=PLAIN
    ),
    "method made private": in_header("  int balance", " private:\n  int balance", PLAIN),
    "error in an unused body": in_header("return 5;", "return five;", PLAIN),
    "macro in a nested header": Edit("LIMIT 100", "LIMIT 120", PATCH, "limits.hpp"),
    "constant in a nested header": Edit("slots = 2", "slots = 9", PATCH, "limits.hpp"),
}
MISTAKES = {
    "failing static_assert",
    "removed include that is needed",
    "missing file",
    "header: method made private",
    "header: error in an unused body",
}
CATALOGUE = MOVED_LINES | DECLARATIONS | INCLUDES | {f"header: {k}": v for k, v in HEADERS.items()}


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def substituted(request, tmp_path_factory, compiler):
    flags = ["-std=c++20", request.param, "-g", "-Wall", "-isystem", "vendor"]
    with Project(tmp_path_factory.mktemp("accounts"), compiler, flags) as project:
        for name, text in FILES.items():
            project.write(name, text)
        assert "substituted: " in project.substitute("source_location")
        project.run(compiler, *flags, "-c", "audit.cpp")
        yield project


@pytest.fixture
def accounts(substituted):
    original = {name: substituted.read(name) for name in FILES}
    yield substituted
    for name, text in original.items():
        if substituted.read(name) != text:
            substituted.write(name, text)


def apply(project, edit):
    project.edit(edit.old, edit.new, edit.file)


@pytest.mark.parametrize("name", CATALOGUE)
def test_edit(accounts, name):
    edit = CATALOGUE[name]
    apply(accounts, edit)
    behaviour = accounts.check(edit.route, "audit.o" if edit.file == "main.cpp" else "audit.cpp")
    assert behaviour.linked != (name in MISTAKES)


def test_edits_in_a_row_and_their_undoing(accounts):
    original = {name: accounts.read(name) for name in ("main.cpp", "account.hpp")}
    for name in ("new test", "header: new member", "unused include", "many lines"):
        apply(accounts, CATALOGUE[name])
        accounts.check(PATCH, "audit.cpp")
    for name, text in original.items():
        accounts.write(name, text)
    accounts.check(STORED, "audit.o")


def test_failing_compile_does_not_slow_the_next(accounts):
    accounts.edit("return 0;", "return zero;")
    assert not accounts.check(REAL_HEADERS).compiled
    accounts.edit("return zero;", "return 1;")
    assert accounts.check(f"{PATCH}, 1 function", "audit.o").status == 1
