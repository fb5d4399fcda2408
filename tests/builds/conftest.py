import pytest

CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.17)
project(example CXX)
add_subdirectory(src)
"""
SOURCE = "#include <cstddef> // yalla: substitute\nint main() { return 0; }\n"


@pytest.fixture
def tmp_path(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def cmake_project(gcc_project, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(gcc_project.root.parent / "ccache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(gcc_project.root.parent / "data"))
    gcc_project.write("CMakeLists.txt", CMAKE_LISTS)
    gcc_project.write("src/CMakeLists.txt", "add_executable(program main.cpp)\n")
    gcc_project.write("src/main.cpp", SOURCE)
    return gcc_project
