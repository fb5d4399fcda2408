import sys

from tests.harness import REPOSITORY


def test_wheel_works_outside_the_checkout(gcc_project):
    project, pip = gcc_project, [sys.executable, "-m", "pip"]
    project.run(*pip, "wheel", "--no-deps", "--no-build-isolation", REPOSITORY)
    (wheel,) = project.root.glob("*.whl")
    project.run(*pip, "install", "--no-deps", "--target", "site", wheel)
    project.write("main.cpp", "#include <string>\nint main() { return std::string().size(); }\n")
    # -S hides this environment's own installation of the checkout.
    yalla = [sys.executable, "-S", "site/bin/yalla", "substitute", "main.cpp", "--header", "string"]
    assert "substituted: " in project.run(*yalla, "--", PYTHONPATH="site").stdout
