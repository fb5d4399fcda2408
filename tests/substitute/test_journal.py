"""The journal of compiles: what is written is read back, whatever else happens to the file."""

import os
import subprocess
import sys

import pytest

from yalla_lsp.substitute.store import history, journal

WRITER = """
import sys
from yalla_lsp.substitute.store import journal
journal.MAX_BYTES = 20_000
for number in range(400):
    journal.record(sys.argv[1], f"/{sys.argv[2]}.cpp", "patch" if number else "plain", number, "")
"""


@pytest.mark.quick
def test_odd_text_survives_and_a_torn_record_spoils_no_other(tmp_path):
    cache, source = str(tmp_path / ".yalla"), os.fsdecode(b"/a\tb\n%09\xe9.cpp")
    journal.record_background(cache, 3)
    with open(journal.path(cache), "ab") as file:
        file.write(b"\n1\tplain\tnan\t/a.cpp\t\t\n17\tpla")
    journal.record(cache, source, "plain", 1.5, "100%\nsure", "/debug")
    read = history.read(cache)
    assert [record[1:] for record in read.recent()] == [
        ("background", 3, "", "", ""),
        ("plain", 1.5, source, "/debug", "100%\nsure"),
    ]
    assert [record.route for record in read.latest(source)] == ["plain"]


@pytest.mark.quick
def test_parallel_writers_lose_nothing_recent_and_no_time_before(tmp_path):
    cache = str(tmp_path / ".yalla")
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, cache, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert os.path.getsize(journal.path(cache)) <= 20_000
    read = history.read(cache)
    for name in "abcd":
        *patches, first = read.latest(f"/{name}.cpp")
        assert first.route == "plain"
        assert [record.seconds for record in patches] == [399 - n for n in range(len(patches))]


@pytest.mark.quick
def test_a_link_in_the_cache_leads_no_write_elsewhere(tmp_path):
    (tmp_path / ".yalla/journal").mkdir(parents=True)
    (victim := tmp_path / "victim").write_text("mine")
    os.symlink(victim, journal.path(str(tmp_path / ".yalla")))
    journal.record_background(str(tmp_path / ".yalla"), 1)
    assert victim.read_text() == "mine"


def test_launcher_records_each_compile(gcc_project):
    project = gcc_project
    project.write("library.hpp", "inline int one() { return 1; }\n")
    project.write("main.cpp", '#include "library.hpp" // yalla: substitute\nint main() {}\n')
    project.launch()
    project.edit("{}", "{ oops }")
    project.launch()
    records = list(history.read(str(project.root / ".yalla")).recent())
    assert [record.route for record in records] == ["plain", "failed"]
    assert records[0].source == str(project.root / "main.cpp") and records[0].reason
