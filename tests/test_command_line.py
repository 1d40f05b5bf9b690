import fcntl
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support.jdks import DEBIAN
from support.jvm import PATIENCE_SECONDS
from support.paths import ROOT
from support.product import NO_ANSWER, USAGE


@pytest.fixture(scope="module")
def jvm(module_launch):
    return module_launch(DEBIAN, "Sleeper")


def test_every_command_and_option_has_help_and_is_in_the_manual(jvmscope):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"^  ([a-z]+) ", jvmscope.run("--help").stdout, re.MULTILINE)
    assert {"stack", "print", "whatis", "locks", "info"} <= set(commands)
    readme = (ROOT / "README.md").read_text()
    by_problem = readme.split("## Which command")[1].split("\n## ")[0]
    assert [it for it in commands if not re.search(rf"\| .*`{it}\b", by_problem)] == []
    for command in commands:
        text = jvmscope.run(command, "--help").stdout
        assert text.startswith(f"Usage: jvmscope {command}")
        assert re.search(rf"`(jvmscope )?{command}\b", manual)
        assert [it for it in re.findall("--[a-z-]+", text) if it not in manual] == []


def test_help_groups_the_commands_by_problem(jvmscope):
    text = jvmscope.run("--help").stdout
    groups = {
        heading: re.findall(r"(?m)^  (\w+)", rows)
        for heading, rows in re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", text)
    }
    assert next(iter(groups.values())) == ["why"]
    assert "locks" in groups["It hangs"] and "retained" in groups["Its memory fills"]


def test_version(jvmscope):
    assert re.fullmatch(r"jvmscope \d+\.\d+\.\d+\n", jvmscope.run("--version").stdout)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("stak", "unknown command 'stak'"),
        ("--json stack core", "options come after the command"),
        ("stack", "needs a TARGET"),
        ("stack core more", "unexpected argument 'more'"),
        ("stack core --fast", "unknown option '--fast'"),
        ("stack core --local", "write --locals in full"),
        ("stack core --thr main", "write --thread in full"),
        ("stack core --thr=main", "write --thread in full"),
        ("help stak", "unknown command 'stak'"),
        ("stack core -xy", "unknown option '-x'"),
        ("stack core --thread", "--thread needs a value"),
        ("stack core --locals=yes", "--locals takes no value"),
        ("stack core --color red", "auto, always or never"),
        ("stack core --\x1b[2J", r"'--\u001b[2J'"),
        ("print core", "needs EXPR"),
        ("print core x --depth -1", "--depth takes a number"),
        ("print core x --depth 99999999999999999999", "--depth takes a number"),
        ("print core x --limit 0", "at least 1"),
        ("print core x --frame 1", "--thread and --frame go together"),
        ("hprof core -o -", "standard output"),
        ("capture core -o -", "standard output"),
        ("whatis core 0xg", "ADDRESS is 0x"),
        ("whatis core 0x11112222333344445", "ADDRESS is 0x"),
    ],
)
def test_usage_errors_come_before_the_target_is_opened(jvmscope, arguments, message):
    result = jvmscope.run(*arguments.split(), expect=USAGE)
    assert message in result.stderr and "--help" in result.stderr
    assert result.stdout == ""


def test_errors_escape_what_they_quote(jvmscope, tmp_path):
    error = jvmscope.run("stack", tmp_path / "a\x1b\udcff\u202eb", expect=NO_ANSWER).stderr
    assert r"a\u001b\xff\u202eb" in error


def test_pid_that_does_not_fit(jvmscope):
    assert "no process" in jvmscope.run("stack", 2**32 + os.getpid(), expect=NO_ANSWER).stderr


@pytest.mark.parametrize("option", ["--sysroot", "--lib-path", "--source-path"])
def test_misspelt_directory_gets_a_warning(jvmscope, jvm, tmp_path, option):
    assert jvmscope.json("info", jvm.pid, f"{option}={tmp_path}")["warnings"] == []
    (warning,) = jvmscope.json("info", jvm.pid, option, tmp_path / "absent")["warnings"]
    assert f"{tmp_path}/absent is not a directory" in warning


def test_ambiguous_thread_lists_the_choices(jvmscope, jvm):
    tid = jvmscope.thread(jvm.pid, "worker")["tid"]
    result = jvmscope.run("frame", jvm.pid, "--thread", "[wm]*", "--frame", 0, expect=NO_ANSWER)
    assert f'"worker" tid {tid}' in result.stderr


def test_libraries_in_the_current_directory_are_not_loaded(jvmscope, tmp_path):
    (tmp_path / "libc.so.6").write_text("another machine's, which came with its core")
    jvmscope.run("--version", cwd=tmp_path)


def on_a_terminal(jvmscope, *arguments, **env):
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "wb") as terminal:
        command = jvmscope.command(*arguments)
        subprocess.run(command, stdout=terminal, env={**jvmscope.env, **env}, check=True)
        return screen.read(4096)


def test_colour(jvmscope, jvm):
    arguments = ("stack", jvm.pid, "--thread", "worker", "--java-only", "--locals")
    plain = jvmscope.run(*arguments).stdout
    coloured = jvmscope.run(*arguments, "--color", "always").stdout
    assert coloured != plain == re.sub("\x1b\\[[0-9;]*m", "", coloured)
    assert b"\x1b[" in on_a_terminal(jvmscope, *arguments)
    assert b"\x1b[" not in on_a_terminal(jvmscope, *arguments, NO_COLOR="1")
    assert b"\x1b[" not in on_a_terminal(jvmscope, *arguments, "--color", "never")


def test_write_error_is_reported(jvmscope, jvm):
    with Path("/dev/full").open("wb") as full_disk:
        command = jvmscope.command("stack", jvm.pid)
        result = subprocess.run(command, stdout=full_disk, stderr=subprocess.PIPE, check=False)
    assert result.returncode == NO_ANSWER
    assert b"No space left on device" in result.stderr


def test_blocked_output_does_not_keep_the_jvm_paused(jvmscope, jvm):
    reading, writing = os.pipe()
    capacity = fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    command = jvmscope.command("stack", jvm.pid, "--json", "--locals")
    with subprocess.Popen(command, stdout=writing) as process, os.fdopen(reading, "rb") as pipe:
        os.close(writing)
        assert select.select([pipe], [], [], PATIENCE_SECONDS)[0]
        assert "t" not in jvm.thread_states().values()
        assert process.poll() is None
        assert len(pipe.read()) > 2 * capacity
