"""Warnings, errors and pragmas have the effect that they have in a plain compile."""

from tests.harness import PATCH, PLAIN, REAL_HEADERS, WHOLE_FILE

UNSUPPORTED = "const char* name = __BASE_FILE__;\n"  # only the real headers will do for this


def said(behaviour):
    return "\n".join(behaviour.diagnostics)


def test_coloured_warnings_of_an_old_function_and_an_edited_one(project, start):
    main = "void quiet() { long forgotten; }\nint main() { return 0; }\n"
    start(project, main, "-Wall", "-fdiagnostics-color=always")
    project.edit("return 0", "char fresh; return 0")
    messages = said(project.check(WHOLE_FILE))
    assert "\x1b[" in messages
    assert messages.index("forgotten") < messages.index("fresh")


def test_old_warning_moves_with_its_line(project, start):
    start(project, "void quiet() { long forgotten; }\nint main() {}\n", "-Wall")
    project.edit("void quiet", "\n\nvoid quiet")
    assert "main.cpp:4:" in said(project.check(PATCH))


def test_warning_shows_the_macro_that_it_came_through(project, start):
    library = '#define NOTE(text, ...) printf("note: " text, __VA_ARGS__)\n'
    start(project, 'int main() { NOTE("%d", 1); }\n', "-Wall", library=library)
    project.edit('"%d", 1', '"%d", 1, 2')
    assert "main.cpp:2" in said(project.check({"": PATCH, "g++": REAL_HEADERS}))


def test_warnings_that_are_off_around_an_include_are_on_below_it(project, start):
    above = '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wsign-compare"\n'
    main = "#pragma GCC diagnostic pop\nint main(int count, char**) { return count < 2; }\n"
    library = "inline bool sloppy(int a, unsigned b) { return a < b; }\n"
    start(project, main, "-Werror=sign-compare", library=library, above=above)
    project.edit("count < 2", "sloppy(count, 2)")
    assert project.check(PATCH).diagnostics == []
    project.edit("sloppy(count, 2)", "count < sizeof count")
    assert not project.check(PLAIN).compiled


def test_packing_around_an_include_ends_with_it(project, start):
    main = """\
#pragma pack(pop)
struct Record { char tag; long value; };
int main() { printf("old %zu %zu", sizeof(Packet), sizeof(Record)); }
"""
    library = "struct Packet { char tag; long value; };\n"
    start(project, main, library=library, above="#pragma pack(push, 2)\n").edit("old", "new")
    assert project.check(PATCH).output == "new 10 16"
    project.edit("push, 2", "push, 4")
    assert project.check(PLAIN).output == "new 12 16"


def test_poisoned_name_stays_poisoned(project, start):
    library = "inline int legacy() { return 1; }\n#pragma GCC poison legacy\n"
    start(project, library=library).edit("doubled(2)", "legacy()")
    assert "poisoned" in said(project.check(REAL_HEADERS))


def test_pragma_message_is_given_once(project, start):
    start(project, library='#pragma message "from the library"\n').edit("old", "new")
    assert "from the library" in said(project.check(REAL_HEADERS))


def test_precompiled_header_draws_no_warning_of_its_own(gcc_project, start):
    """GCC warns of this class in a header, but not in a source."""
    main = "namespace { struct Part {}; }\nstruct Whole { Part part; };\nint main() {}\n"
    start(gcc_project, main).edit("int main", f"{UNSUPPORTED}int main")
    assert gcc_project.check(REAL_HEADERS).diagnostics == []


def test_precompiled_header_hides_no_warning(project, start):
    library = "class Safe {\n  int code = 0;\n public:\n  int open();\n};\n"
    start(project, "int Safe::open() { return code; }\nint main() {}\n", "-Wall", library=library)
    project.edit("code; }\n", f"0; }}\n{UNSUPPORTED}")
    messages = said(project.check({"": PLAIN, "g++": REAL_HEADERS}))
    assert ("'code' is not used" in messages) == (project.compiler != "g++")


def test_compiler_gets_the_users_locale(gcc_project):
    """Python changes the C locale to a UTF-8 one, in which GCC writes other quotes."""
    gcc_project.write("main.cpp", "#include <stddef.h> // yalla: substitute\nint n = missing;\n")
    command = ["env", "-u", "LC_ALL", "-u", "LC_CTYPE", "LANG=C"]
    done = gcc_project.run(*command, "yalla-cc", *gcc_project.compile_command(), check=False)
    assert "'missing'" in done.stderr


def test_warnings_that_are_off_around_a_template_stay_off_in_its_instances(project, start):
    project.write(
        "sloppy.hpp", "template <class T> bool sloppy(T a, unsigned b) { return a < b; }\n"
    )
    off = '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wsign-compare"\n'
    library = f'{off}#include "sloppy.hpp"\n#pragma GCC diagnostic pop\n'
    start(project, "int main() { return sloppy(1u, 2); }\n", "-Wsign-compare", library=library)
    project.edit("1u", "1")
    assert project.check(PATCH).diagnostics == []
