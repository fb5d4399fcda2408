import os
import sys
from pathlib import Path

import pytest
import pytest_lsp
from hypothesis import settings

from tests.editor import Editor
from tests.harness import COMPILERS, Project, require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The commands under test are the ones installed beside this interpreter.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session", params=COMPILERS)
def compiler(request):
    return require(request.param)


@pytest.fixture
def project(tmp_path, compiler):
    with Project(tmp_path, compiler) as made:
        yield made


@pytest.fixture
def gcc_project(tmp_path):
    with Project(tmp_path, require("g++")) as made:
        yield made


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=["yalla-lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
async def editor(client):
    started = Editor(client)
    await started.start()
    return started
