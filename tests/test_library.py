"""The library as it is installed."""

import os
import re
import subprocess

import pytest

from support.jdks import DEBIAN
from support.paths import PROGRAMS, ROOT

pytestmark = pytest.mark.release


def output(*command, **env):
    return subprocess.check_output(command, text=True, env={**os.environ, **env})


@pytest.fixture(scope="module")
def prefix(jvmscope, tmp_path_factory):
    """The build under test, installed and then moved."""
    directory = tmp_path_factory.mktemp("install")
    build = jvmscope.path.parents[1]
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("JVMSCOPE is not in a build directory, so there is nothing to install")
    output("cmake", "--install", build, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    (path,) = prefix.rglob("libjvmscope.so")
    return path


@pytest.fixture(scope="module")
def compile_client(library, tmp_path_factory):
    search = str(library.parent / "pkgconfig")
    flags = output("pkg-config", "--cflags", "--libs", "jvmscope", PKG_CONFIG_PATH=search).split()
    if "libasan" in output("readelf", "--dynamic", library):
        flags.append("-fsanitize=address,undefined")

    def build(source, *more):
        program = tmp_path_factory.mktemp("client") / source.stem
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        output("cc", *strict, source, "-o", program, *more, *flags, f"-Wl,-rpath,{library.parent}")
        return program

    return build


def test_command_finds_its_library_after_a_move(prefix, library):
    assert output(prefix / "bin/jvmscope", "--version").startswith("jvmscope ")
    loaded = re.search(r"libjvmscope\.so\.0 => (\S+)", output("ldd", prefix / "bin/jvmscope"))
    assert library.samefile(loaded[1])


def test_headers_serve_cplusplus(prefix):
    header = prefix / "include/jvmscope/jvmscope.h"
    output("c++", "-xc++", "-fsyntax-only", f"-I{prefix}/include", header)


def test_example(compile_client, launch):
    example = compile_client(ROOT / "examples/java_stacks.c")
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    for source in "live", "core":
        text = output(example, jvm.target(source))
        assert re.search(r"Sleeper\.work\(int\) line \d+\n    n = 42 \(live\)", text)


def test_moments_and_options(compile_client, launch):
    client = compile_client(PROGRAMS / "library_client.c")
    assert output(client, str(launch(DEBIAN, "Sleeper").pid)) == "done\n"


def test_captures(jvmscope, compile_client, launch, tmp_path):
    client = compile_client(PROGRAMS / "capture_client.c")
    pid = launch(DEBIAN, "Sleeper", mode="interpreted").pid
    assert subprocess.check_output([client, str(pid)], cwd=tmp_path, text=True).splitlines() == [
        "running: depth 3, running",
        "redacted: version 2, described",
        "redacted-heap: refused",
        "paused: depth 3, readable",
        "copied: depth 3, readable",
    ]
    for name in "running", "paused", "copied":
        assert jvmscope.thread(tmp_path / name, "worker") == jvmscope.thread(pid, "worker")
    redacted, live = (
        jvmscope.json("stack", it, "--thread", "worker") for it in (tmp_path / "redacted", pid)
    )
    assert redacted == live


def test_commands_run_on_an_open_session(jvmscope, compile_client, launch):
    commands = jvmscope.path.parents[1] / "libjvmscope_commands.a"
    client = compile_client(
        PROGRAMS / "command_client.c",
        "-D_GNU_SOURCE",
        f"-I{ROOT}/tools",
        commands,
        commands.with_name("libjvmscope_base.a"),
        "-ljansson",
        "-liberty",
        "-ldeflate",
    )
    assert output(client, launch(DEBIAN, "Sleeper").core()).splitlines() == [
        "0: 127",
        "2: jvmscope: unknown option '-x'",
        "Try `jvmscope stack --help`.",
        "0: 0x8: not mapped",
    ]
