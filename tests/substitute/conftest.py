import pytest

LIBRARY = """\
#pragma once
extern "C" int printf(const char*, ...);
template <class T> T doubled(T value) { return value + value; }
"""
MAIN = 'int main() { printf("old %d", doubled(2)); }\n'


@pytest.fixture
def start():
    """Writes a source below an include of a small library, and makes its snapshot."""

    def start(project, main=MAIN, *flags, library="", above=""):
        project.flags += flags
        project.write("lib.hpp", LIBRARY + library)
        project.write("main.cpp", f'{above}#include "lib.hpp"\n{main}')
        project.substitute("lib.hpp")
        return project

    return start
