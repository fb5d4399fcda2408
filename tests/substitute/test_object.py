"""The object holds the program as it is now: for a linker, for a debugger and for a snoop."""

import re

import pytest

from tests.harness import NO_FUNCTION, PATCH, STORED, require

PRIVATE = """\
const char* token() { return "withdrawn-literal"; }
char withdrawn_array[] = "withdrawn-data";
struct WithdrawnType { int withdrawn_member; };
int withdrawn_function(WithdrawnType withdrawn_parameter) {
  static int withdrawn_static;
  return withdrawn_static += withdrawn_parameter.withdrawn_member;
}
long magic() { return 0x4e57415244485457; }
"""
PUBLIC = 'const char* token() { return "none"; }\nlong magic() { return 1; }\n'
MAIN = 'int main() { printf("%s %ld", token(), magic()); }\n'


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -g", "-O2 -g0 -fPIC"])
def test_nothing_that_an_edit_removed_is_in_any_section(project, start, flags):
    def traces():
        return set(
            re.findall(rb"(?i)withdrawn[-_a-z]*|WTHDRAWN", (project.root / "main.o").read_bytes())
        )

    start(project, PRIVATE + MAIN, *flags.split()).launch()
    assert {b"withdrawn-literal", b"withdrawn-data", b"WTHDRAWN"} <= traces()
    project.edit(PRIVATE, PUBLIC)
    assert project.check(PATCH).output == "none 1"
    assert traces() == set()


def test_string_goes_alone_when_gcc_has_stopped_merging(gcc_project, start):
    library = '__attribute__((optimize("no-finite-math-only"))) inline void unfolded() {}\n'
    kept = 'void greet() { printf("hello there "); }\n'
    main = 'int main() { greet(); printf("withdrawn text"); }\n'
    start(gcc_project, kept + main, "-O0", library=library).edit("withdrawn", "other")
    assert gcc_project.check(f"{PATCH}, 1 function").output == "hello there other text"
    assert b"withdrawn" not in (gcc_project.root / "main.o").read_bytes()


def test_unedited_file_gets_the_plain_compilers_own_object(project, start):
    start(project, PRIVATE + MAIN).launch()
    assert project.route.startswith(STORED)
    project.run(*project.compile_command("plain.o"))
    assert (project.root / "main.o").read_bytes() == (project.root / "plain.o").read_bytes()


def test_removed_use_pulls_nothing_from_an_archive(project, start):
    project.write("tuning.cpp", "int absent();\nint tuning = absent();\n")
    project.run(project.compiler, "-c", "tuning.cpp")
    project.run("ar", "rcs", "libtuning.a", "tuning.o")
    start(project, "extern int tuning;\nint main() { return tuning; }\n")
    project.edit("return tuning", "return 6")
    assert project.check(PATCH, "libtuning.a").status == 6


def test_mapped_paths_stay_out(project, start):
    project.source = str(project.root / "main.cpp")
    main = 'int main() { printf("old %s", __FILE__); }\n'
    start(project, main, f"-ffile-prefix-map={project.root}=/mapped").edit("old", "new")
    assert project.check(PATCH).output == "new /mapped/main.cpp"
    assert bytes(project.root) not in (project.root / "main.o").read_bytes()


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_other_linkers_take_it_and_collect_its_garbage(project, start, linker):
    folder = require("/usr/lib/llvm-19/bin/ld.lld").rpartition("/")[0]
    project.link_flags = [f"-B{folder}", f"-fuse-ld={linker}", "-Wl,--gc-sections,--fatal-warnings"]
    start(project).edit("old", "new")
    assert project.check(PATCH).output == "new 4"


def test_optimizer_still_folds_an_unedited_helper_into_an_edited_loop(project, start):
    main = """\
static unsigned mix(unsigned v, bool thorough) {
  if (thorough) for (int i = 0; i < 50; ++i) v = v * v + printf("%u", v);
  return v + 1;
}
namespace { struct Tick { virtual unsigned next(unsigned v) { return v * 3; } }; }
int main(int count, char**) {
  Tick tick;
  unsigned sum = 0;
  for (int i = 0; i < count * 1000; ++i) sum += mix(i, false) + (&tick)->next(sum);
  return sum % 7;
}
"""
    start(project, main).edit("1000", "2000")
    project.check("substituted")
    ours = calls_in_main(project)
    project.plain()
    assert ours == calls_in_main(project)


def calls_in_main(project):
    listing = project.run("objdump", "--disassemble=main", "program").stdout
    assert "<main>:" in listing
    return re.findall(r"\s(?:call|blr?)\s", listing)


DEBUGGED = """\
struct Point { int x; };
int scale(int value) {
  int factor = 2;
  printf("scaling\\n");
  return value * factor;
}
int shift(int value) {
  Point point = {value};
  return point.x + 1;
}
int main() {
  return shift(scale(3)) == 0;
}
"""


@pytest.fixture
def debugged(project, start):
    return start(project, DEBUGGED, "-O0")


def seen_in_gdb(project, route, *commands):
    """What gdb says of the launcher's program, which must be what it says of the plain one."""

    def ask():
        options = [word for command in commands for word in ("-ex", command)]
        done = project.run(require("gdb"), "-nx", "-batch", *options, "./program", check=False)
        return re.sub(r"0x[0-9a-f]+|process \d+", "", done.stdout + done.stderr)

    project.check(route)
    ours = ask()
    project.plain()
    assert ours == ask()
    return ours


def test_gdb_calls_the_edited_function(debugged):
    debugged.edit("factor = 2", "factor = 7")
    said = seen_in_gdb(debugged, PATCH, "break main", "run", "print scale(3)", "break scale")
    assert "$1 = 21" in said
    assert "locations" not in said


def test_breakpoint_on_a_line_that_lost_its_code_slides_on(debugged):
    debugged.edit("  printf", "  // printf")
    said = seen_in_gdb(debugged, PATCH, "break main.cpp:5", "run", "info locals")
    assert "scale (value=3) at main.cpp:6" in said


def test_gdb_finds_functions_that_only_moved(debugged):
    debugged.edit("struct Point", "// One,\n// two,\n// three.\nstruct Point")
    commands = ["break main.cpp:13", "run", "backtrace", "print point", "info functions ^shift"]
    said = seen_in_gdb(debugged, NO_FUNCTION, *commands)
    assert "shift (value=6) at main.cpp:13" in said
    assert "11:\tint shift(int);" in said


def test_gdb_sees_the_new_layout(debugged):
    debugged.edit("int x; };", "int x; long added; };")
    commands = ["break main.cpp:10", "run", "print point", "print sizeof(Point)"]
    assert "{x = 6, added = 0}\n$2 = 16" in seen_in_gdb(debugged, PATCH, *commands)


@pytest.mark.parametrize("declared", ["Known", "Unknown"])
def test_gdb_sees_into_the_classes_of_a_library(project, start, declared):
    library = "struct Known { int first; };\nstruct Unknown { int second; };\n"
    main = "Known known;\nint main() {\n  int local = 4;\n  return 0;\n}\n"
    start(project, main, "-O0", library=f"{library}Unknown* elsewhere();\nusing Alias = Unknown;\n")
    project.edit("int local = 4", f"{declared} local = {{4}}")
    assert " = 4}" in seen_in_gdb(project, PATCH, "break main.cpp:5", "run", "print local")
