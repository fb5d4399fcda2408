import contextlib

import pytest

from tests.inline.marked import inline_marked
from yalla_lsp.frontend.worker import Worker


@pytest.fixture(params=["-std=c++11", "-std=c++17"])
def standard(request):
    """Before C++17, a syntax tree has elided copies and fewer operands are ordered."""
    return request.param


@pytest.fixture(scope="module")
def worker():
    with contextlib.closing(Worker()) as started:
        yield started


@pytest.fixture
def inline(worker, standard, tmp_path):
    """Takes a marked program and more flags, and gives what `inline_marked` does."""
    return lambda marked, *flags: inline_marked(worker, tmp_path, marked, standard, *flags)
