import pytest

from tests.harness import FIXTURES


@pytest.fixture
def shapes(project):
    project.copy(FIXTURES / "shapes")
    project.flags += ["-isystem", "lib"]
    return project


def test_builds_with_no_launcher(shapes):
    original, expected = shapes.read("main.cpp"), shapes.plain("other.cpp")
    shapes.substitute("shapes.hpp", options=["--in-source"])
    assert shapes.plain("other.cpp", "main.yalla.cpp") == expected
    assert "shapes.hpp" not in shapes.run(shapes.compiler, *shapes.flags, "-M", "main.cpp").stdout
    assert not shapes.plain("other.cpp").linked  # so the wrappers do hold the library's code

    shapes.flags.append("-D_GLIBCXX_DEBUG")  # not the build that they were made for
    assert shapes.plain("other.cpp", "main.yalla.cpp").output == expected.output

    shapes.run("yalla", "restore", "main.cpp")
    assert shapes.read("main.cpp") == original
    assert not list(shapes.root.glob("*.yalla.*"))


def test_launcher_never_builds_from_stale_files(shapes):
    shapes.substitute("shapes.hpp", options=["--in-source"])
    shapes.edit("value = 3.5;", "value = 3;")
    shapes.edit("area ", "surface ", "lib/shapes.hpp")
    assert "stale" in shapes.run("yalla", "status").stdout
    output = shapes.launched("other.cpp", "main.yalla.cpp").output
    assert "int 3" in output
    assert "surface 4" in output

    shapes.substitute(options=["--in-source"])
    assert "stale" not in shapes.run("yalla", "status").stdout
    assert shapes.plain("other.cpp", "main.yalla.cpp").output == output


def test_macro_that_the_library_tests(gcc_project):
    library = "#ifdef FAST\nconstexpr int mode = 2;\n#else\nconstexpr int mode = 1;\n#endif\n"
    gcc_project.write("lib.hpp", library)
    gcc_project.write("main.cpp", '#include "lib.hpp"\nint main() { return mode; }\n')
    gcc_project.substitute("lib.hpp", options=["--in-source"])
    gcc_project.flags.append("-DFAST")
    assert gcc_project.plain("main.yalla.cpp").status == 2


def test_leaves_a_file_of_the_users_alone(gcc_project):
    gcc_project.write("main.cpp", "#include <string>\nint main() {}\n")
    gcc_project.write("main.yalla.hpp", "mine")
    arguments = ["substitute", "main.cpp", "--header", "string", "--in-source", "--"]
    assert "did not write it" in gcc_project.run("yalla", *arguments, check=False).stderr
    assert gcc_project.read("main.yalla.hpp") == "mine"
