"""Small boxes for the stand-in for Bobox, analysed in this process."""

import functools
import os
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

from tests.harness import REPOSITORY, require
from yalla_lsp.bobox import analysis
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.frontend.model import Source
from yalla_lsp.frontend.units import UnitCache
from yalla_lsp.project.database import find_command
from yalla_lsp.project.settings import Settings
from yalla_lsp.rewrite.apply import apply_edits, merge

EXAMPLE = REPOSITORY / "examples/bobox"
STAND_IN = EXAMPLE / "stand_in"
FLAGS = ["-std=c++11", f"-I{STAND_IN}"]
STANDARDS = (11, 14, 17, 20, 23) if os.environ.get("YALLA_TEST_STANDARDS") else (11, 20)
PRELUDE = """\
#include <cerrno>
#include <mutex>
#include "bobox_basic_box.hpp"

void work(), first(), middle(), last();
bool flag();
int number();
extern std::mutex mutex;
"""
DEFAULTS = Settings()

_FOLDER = tempfile.TemporaryDirectory()
PATH = f"{_FOLDER.name}/box.cpp"
Path(PATH).touch()


def box(body, members="", before="", state="STATEFUL"):
    """In the C++, `pop(x)` and `send()` are short for Bobox's calls."""
    return expand(f"""{PRELUDE}{before}
class subject : public bobox::basic_box {{
public:
    typedef generic_model<subject, bobox::BST_{state}> model;
    BOBOX_BOX_INPUTS_LIST(left, 0, right, 1, middle, 2);
    BOBOX_BOX_OUTPUTS_LIST(out, 0);
    using basic_box::basic_box;
{textwrap.indent(members, "    ")}
    void sync_body() override {{
{textwrap.indent(body.strip(chr(10)), "        ")}
    }}
}};
""")


def expand(text):
    text = re.sub(r"(?<![\w-])(pop|prefetch)\((\w+)\)", r"\1_envelope(inputs::\2())", text)
    text = re.sub(r"\barc\((\w+)\)", r"input_to_inarc(inputs::\1())", text)
    text = re.sub(r"\bpill\(\)", "send_poisoned(outputs::out())", text)
    return re.sub(r"\bsend\(\)", "send_envelope(outputs::out(), allocate(outputs::out()))", text)


@functools.cache
def _parser(standard):
    """One path and one unit for all texts, so that the headers are parsed once."""
    flags = [*FLAGS, f"-std=c++{standard}"]
    return UnitCache(), parser_arguments(find_command(Path(PATH), flags=flags))


def parsed(text, standard=20):
    units, arguments = _parser(standard)
    return units.parse(Source(PATH, text, arguments, {}))


def analyze(text, settings=DEFAULTS, is_valid=True, standards=STANDARDS):
    """The findings, costs included, must be the same under each standard that takes the text."""
    if not is_valid:
        return _report(text, settings, standards[0])
    reports = [_report(text, settings, year) for year in standards]
    assert not reports[-1].errors, reports[-1].errors
    for report in reports:
        assert report.errors or report.findings == reports[-1].findings
    return reports[-1]


@functools.lru_cache(maxsize=8)
def _report(text, settings, standard):
    return analysis.analyze(parsed(text, standard), [PATH], settings)


def yield_at(text, offset):
    return analysis.yield_at(parsed(text, 11), PATH, offset)


def applied(text, fixes):
    return apply_edits(text, [edit for edits in merge(fixes).values() for edit in edits])


def fixed(text, settings=DEFAULTS, standards=STANDARDS):
    """With every fix applied. The result must parse, and leave nothing to fix."""
    result = applied(
        text, [f.fix for f in analyze(text, settings, True, standards).findings if f.fix]
    )
    assert [f for f in analyze(result, settings, True, standards).findings if f.fix] == [], result
    return result


def compiles(text):
    command = [require("g++"), *FLAGS, "-Wall", "-Werror", "-fsyntax-only", "-xc++", "-"]
    return subprocess.run(command, input=text.encode()).returncode == 0
