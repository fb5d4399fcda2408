import pytest

from tests.bobox.boxes import FLAGS
from tests.harness import Project, require


@pytest.fixture
def folder(tmp_path):
    with Project(tmp_path, require("g++")) as made:
        made.write("compile_flags.txt", "\n".join(FLAGS))
        yield made
