"""`yalla inline`, on real source."""

import json

import pytest

from tests.harness import require

SOURCE = """\
#include "lib.hpp"
#include <vector>
namespace geo {
struct Shape { virtual int area() const; };
struct Box final : Shape { int w; int area() const override { return w * w; } };
[[gnu::noinline]] int kept(int a) { return a; }
template <class T> T twice(T a) { return a + a; }
}
int big(int a) { STATEMENTS return a; }
static int big_once(int a) { STATEMENTS return a; }
__attribute__((always_inline)) inline int forced(int a) { STATEMENTS return a; }
int sum(const std::vector<int>& v, const geo::Shape& s, const geo::Box& b, int (*f)(int)) {
    int total = big_once(f(1));
    for (unsigned i = 0; i < v.size(); i++) {
        total += geo::twice(v[i]) + small(total);
        total += elsewhere(total) + geo::kept(total);
        total += s.area() + b.area();
        total += big(total) + forced(total);
    }
    return total;
}
""".replace("STATEMENTS", "a = a * a + elsewhere(a);" * 60)
HEADER = "int elsewhere(int);\nint helper(int);\ninline int small(int a) { return helper(a); }\n"


@pytest.fixture
def project(gcc_project, standard):
    gcc_project.flags[0] = standard
    gcc_project.write("main.cpp", SOURCE)
    gcc_project.write("lib.hpp", HEADER)
    gcc_project.write_database()
    return gcc_project


def planned(project, *arguments):
    return json.loads(project.run("yalla", "inline", "--format", "json", *arguments).stdout)[
        "calls"
    ]


def decisions(project, *arguments, caller="sum"):
    calls = planned(project, "main.cpp", *arguments)
    return {
        c["callee"]: (c["line"], c["inline"], c["code"]) for c in calls if c["caller"] == caller
    }


@pytest.mark.parametrize("algorithm", ["greedy", "naive"])
def test_each_call_gets_a_decision_and_a_reason(project, algorithm):
    found = decisions(project, "--algorithm", algorithm)
    assert found.pop("std::vector::size")[:2] == (14, True)
    assert found.pop("std::vector::operator[]")[:2] == (15, True)
    assert found == {
        "big_once": (13, True, "body_vanishes"),
        "f": (13, False, "indirect"),
        "geo::twice": (15, True, "shrinks"),
        "small": (15, True, "shrinks"),
        "elsewhere": (16, False, "no_body"),
        "geo::kept": (16, False, "noinline"),
        "geo::Shape::area": (17, False, "virtual"),
        "geo::Box::area": (17, True, "shrinks"),
        "big": (18, False, "too_large"),
        "forced": (18, True, "always_inline"),
    }


def test_the_compile_flags_bear_on_the_plan(project):
    unoptimized = decisions(project, "--", "-O0")
    assert [name for name, (_, inline, _) in unoptimized.items() if inline] == ["forced"]
    project.write("main.cpp", "int one() { return 1; }\nint sum() { return one(); }\n")
    assert decisions(project, "--", "-O2", "-fPIC") == {"one": (2, False, "interposable")}
    assert decisions(project, "--", "-O2", "-fPIC", "-fvisibility=hidden")["one"][1]
    assert "-O2 (assumed" in project.run("yalla", "inline", "main.cpp", "--", "-g").stdout


def test_options_override_the_settings(project):
    body = "a = a * a + 1;" * 12
    project.write("main.cpp", f"inline int f(int a) {{ {body} return a; }}\n")
    project.write("main.cpp", project.read("main.cpp") + f"int sum(int a) {{ {'a = f(a);' * 9} }}")

    def inlined(*arguments):
        return sum(call["inline"] for call in planned(project, "main.cpp", *arguments))

    assert inlined() == 9
    project.write(".yalla.toml", "[inline]\nunit_floor = 0\nunit_growth = 0\n")
    assert inlined() == 0
    assert 0 < inlined("--unit-growth", "100") < 9
    assert inlined("--unit-floor", "1000", "--algorithm", "naive", "--rounds", "1") == 9


def test_calls_in_lambdas_templates_and_initializers_are_found(project):
    project.write(
        "main.cpp",
        "int one() { return 1; }\n"
        "int global = one();\n"
        "template <class T> int made(T) { return one(); }\n"
        "struct S { int a; S() : a(one()) {} };\n"
        "int (*pointer)() = [] { return one() + made(1); };\n"
        "int (*choose())() { return one; } int twice() { return choose()(); }\n",
    )
    calls = planned(project, "main.cpp")
    assert [(c["line"], c["caller"]) for c in calls if c["callee"] == "one"] == [
        (2, "global"),
        (3, "made"),
        (4, "S::S"),
        (5, "(lambda at line 5)::operator()"),
    ]
    assert sorted(c["code"] for c in calls if c["line"] == 6) == ["indirect", "shrinks"]


def test_the_plan_is_the_same_under_every_standard(gcc_project):
    gcc_project.write(
        "main.cpp",
        "struct S { int a; S(int); S(const S&); ~S(); };\n"
        "inline S made(int a) { return S(a); }\n"
        "inline int taken(S s) { return s.a; }\n"
        "int sum(int n) { while (n < 99) { S s = made(n); n += taken(made(s.a)); } return n; }\n",
    )
    first, *others = (
        gcc_project.run("yalla", "inline", "--format=json", "--", f"-std=c++{year}").stdout
        for year in (11, 14, 17, 20, 23)
    )
    assert '"callee": "made"' in first
    assert others == [first] * 4


def test_the_table_can_show_only_what_loops_pay_for(project):
    rows = project.run("yalla", "inline", "main.cpp", "--missed").stdout.splitlines()
    assert rows[0] == "main.cpp: greedy plan for -O2"
    assert [row.split()[:3] for row in rows[2:6]] == [
        ["16:18", "sum", "elsewhere"],
        ["16:42", "sum", "geo::kept"],
        ["17:20", "sum", "geo::Shape::area"],
        ["18:18", "sum", "big"],
    ]
    assert rows[2].endswith("the body is not in this translation unit")
    assert rows[6] == "To inline elsewhere: define it in a header, or link with -flto."
    assert rows[-1].startswith("Hot calls in loops that stay out of line: 4. ")


def test_what_a_library_keeps_out_of_line_is_not_missed(project):
    project.write(
        "main.cpp",
        "#include <cstdio>\n#include <cstring>\n#include <map>\nvoid own();\n"
        "void sum(std::map<int, int>& m, char* p, int n) { for (int i = 0; i < n; i++) {\n"
        "std::memcpy(p, p + i, 8);\nstd::memset(p, 0, n);\n__builtin_memmove(p, p + i, n);\n"
        "std::puts(p); m.erase(i); own(); } }\n",
    )
    assert list(decisions(project, "--missed")) == ["own"]
    found = decisions(project)
    assert (found["memcpy"], found["memset"]) == ((6, True, "built_in"), (7, False, "no_body"))


def test_the_overview_is_short_and_leads_with_the_hottest_missed_call(project):
    declared = "".join(f"void f{n}();" for n in range(40))
    calls = "".join(f"f{n}(); v.size();" for n in range(40))
    project.write(
        "main.cpp",
        f"#include <vector>\n{declared} void inner();\nvoid sum(std::vector<int>& v, int n) {{\n"
        f"{calls} for (int i = 0; i < n; i++) {{ {calls} while (v[0]) inner(); }} }}\n",
    )
    rows = project.run("yalla", "inline").stdout.splitlines()
    assert rows[2] == "Hot calls in loops that stay out of line: 41"
    assert rows[4].split()[2] == "inner"
    assert {"... and 29 more: use --missed", "... and 28 more: use --all"} < set(rows)
    assert len(rows) < 40
    assert not any("std::" in row for row in rows)
    assert project.run("yalla", "inline", "--all").stdout.count("std::vector::size") == 80


def test_a_file_named_twice_is_planned_once(project):
    assert project.run("yalla", "inline", "main.cpp", "./main.cpp").stdout.count("plan for") == 1


def test_headers_are_listed_on_request(project):
    assert decisions(project, caller="small") == {}
    assert decisions(project, "--headers", caller="small") == {"helper": (3, False, "no_body")}


def test_graphviz_reads_the_graph(project):
    suffix = 'int operator""_k(unsigned long long) { return 1; }\nint use() { return 1_k; }\n'
    project.write("main.cpp", SOURCE + suffix)
    project.write("plan.dot", project.run("yalla", "inline", "--format", "dot").stdout)
    drawn = json.loads(project.run(require("dot"), "-Tdot_json", "plan.dot").stdout)
    labels = {node["_gvid"]: node["label"] for node in drawn["objects"]}
    arrows = {(labels[e["tail"]], labels[e["head"]]): e for e in drawn["edges"]}
    assert arrows["sum", "big"]["color"] == "red"
    assert arrows["big", "elsewhere"]["label"] == "no body x60"
    assert arrows["use", 'operator""_k']["color"] == "darkgreen"


def test_a_project_is_planned_past_a_broken_file(project):
    project.write("src/two é.cpp", "int one() { return 1; }\nint two() { return one(); }\n")
    project.write("src/broken.cpp", "int f() { return missing(); }\n")
    names = ["main.cpp", "src/two é.cpp", "src/broken.cpp", "plain.c"]
    entries = [{"directory": ".", "file": n, "arguments": ["g++", "-c", n]} for n in names]
    project.write("compile_commands.json", json.dumps(entries))
    done = project.run("yalla", "inline", "--format", "json", check=False)
    assert [f["file"] for f in json.loads(done.stdout)["files"]] == [
        str(project.root / name) for name in names[:2]
    ]
    assert done.returncode == 1
    assert "skipped src/broken.cpp" in done.stderr
    assert "undeclared identifier 'missing'" in done.stderr
    (project.root / "src/broken.cpp").unlink()
    assert [call["caller"] for call in planned(project, "src", "--", "-O2")] == ["two"]


def test_a_function_that_nests_too_deeply_is_named(project):
    project.write("main.cpp", SOURCE + f"int deep(int a) {{ return {' + '.join('a' * 1100)}; }}\n")
    done = project.run("yalla", "inline", "main.cpp")
    assert "deep nests too deeply" in done.stderr
    assert "geo::twice" in done.stdout


def test_one_call_is_shown_as_a_diff_or_written(project):
    project.write(
        "main.cpp", "int sq(int a) { return a * a; }\r\nint f(int b) { return sq(b); }\r\n"
    )
    shown = project.run("yalla", "inline", "main.cpp", "--call", "2:23").stdout
    assert "\n+int f(int b) { return b * b; }" in shown
    assert "sq(b)" in project.read("main.cpp")
    project.run("yalla", "inline", "main.cpp", "--call", "2:23", "--write")
    assert project.read("main.cpp").endswith("}\r\nint f(int b) { return b * b; }\r\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.cpp"], "gone.cpp: No such file"),
        (["main.cpp", "--rounds", "0"], "must be a whole number from 1"),
        (["main.cpp", "--call", "16"], "a line and a column"),
        (["main.cpp", "--call", "99:1"], "has no line 99"),
        (["main.cpp", "--call", "1:999"], "has no column 999 in line 1"),
        ([".", "--call", "1:1"], "--call needs one file"),
        (["main.cpp", "--call", "16:18"], "the body of elsewhere is not in this translation unit"),
        (["main.cpp", "--call", "14:32"], "size belongs to a library"),
        (["main.cpp", "--write"], "--write needs --call"),
    ],
)
def test_bad_input_is_named(project, arguments, message):
    done = project.run("yalla", "inline", *arguments, check=False)
    assert done.returncode
    assert message in done.stderr
