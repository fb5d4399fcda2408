"""Real libraries, as Debian packages them."""

import gzip
import itertools
import socket
import subprocess
from pathlib import Path

import pytest

from tests.harness import COMPILERS, FIXTURES, PATCH, REPOSITORY, connect, require

CHAT = "/usr/share/doc/libboost1.81-doc/examples/libs/asio/example/cpp11/chat"


def test_chat_server_relays_a_message(gcc_project):
    project = gcc_project
    project.copy(require(CHAT))
    project.source = "chat_server.cpp"
    project.edit("endpoint(tcp::v4(), ", "endpoint(boost::asio::ip::address_v4::loopback(), ")
    project.substitute("boost/asio.hpp")
    project.edit(
        "room_.deliver(read_msg_);", "read_msg_.body()[0] = 'J'; room_.deliver(read_msg_);"
    )
    project.launch()
    assert project.route.startswith(PATCH)
    project.link("-pthread")

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([project.root / "program", str(port)]) as server:
        try:
            with connect(port) as speaker, connect(port) as listener:
                speaker.sendall(b"   5Hello")
                assert listener.makefile("rb").read(9) == b"   5Jello"
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("compiler", "in_source"), [("g++", True), ("clang++-19", False)], scope="session"
)
def test_kokkos_kernel_with_a_real_driver(project, in_source):
    project.copy(REPOSITORY / "benchmarks/kokkos")
    project.edit("repeats = 3000", "repeats = 3", "driver.cpp")
    project.source = "bilinear.cpp"
    project.flags += ["-isystem", require("/usr/include/trilinos")]
    project.link_flags = ["-ltrilinos_kokkoscore"]
    project.run(project.compiler, *project.flags, "-O0", "-c", "driver.cpp", "add_rows.cpp")
    others = ["driver.o", "add_rows.o"]
    if in_source:
        expected = project.plain(*others)
        project.substitute("Kokkos_Core.hpp", options=["--in-source"])
        assert project.plain(*others, "bilinear.yalla.cpp") == expected
    else:
        project.substitute("Kokkos_Core.hpp")
        project.edit("* x(column)", "* x(column) + y(row)")
        expected = project.check(PATCH, *others)
    assert int(expected.output) > 0


def test_rapidjson_handler_that_the_library_calls(project):
    packed = Path(require("/usr/share/doc/rapidjson-doc/examples/simplereader"))
    (example,) = packed.glob("simplereader.cpp*")
    contents = example.read_bytes()
    project.write("main.cpp", gzip.decompress(contents) if example.suffix == ".gz" else contents)
    project.substitute("rapidjson/reader.h")
    project.edit('"Null()"', '"Nil()"')
    assert "Nil()" in project.check(PATCH).output


def test_demo(gcc_project):
    done = gcc_project.run(REPOSITORY / "examples/eigen/demo.sh", require("/usr/include/eigen3"))
    assert "fit.cpp: substituted: " in done.stdout
    assert "Both programs print the same." in done.stdout


APPLICATIONS = {
    "json": ("nlohmann/json.hpp", []),
    "logging": ("spdlog/spdlog.h", ["-lspdlog", "-lfmt"]),
    "googletest": ("gtest/gtest.h", ["-lgtest"]),
    "catch": ("catch2/catch.hpp", []),
}


@pytest.mark.parametrize(
    ("compiler", "name"), list(zip(itertools.cycle(COMPILERS), APPLICATIONS)), scope="session"
)
def test_application_code(project, name):
    header, project.link_flags = APPLICATIONS[name]
    require(f"/usr/include/{header}")
    project.write("main.cpp", (FIXTURES / f"applications/{name}.cpp").read_text())
    project.flags = ["-std=c++17", "-O0", "-DSPDLOG_COMPILED_LIB", "-DSPDLOG_FMT_EXTERNAL"]
    assert "main.cpp: substituted: " in project.substitute(header)
    project.write("main.cpp", project.read("main.cpp").replace("before", "after!"))
    assert "after!" in project.check(PATCH).output
