"""An error about a mistyped name gives the nearest one."""

import pytest

from support.jdks import DEBIAN
from support.product import NO_ANSWER, USAGE


@pytest.fixture(scope="module")
def jvm(module_launch):
    return module_launch(DEBIAN, "Sleeper")


@pytest.mark.parametrize(
    "arguments, meant",
    [
        ("stack --thread wroker", "worker"),
        ("stack --thread MAIN", "main"),
        ("stack --thread SignalDispatcher", "Signal Dispatcher"),
        ("print java.lang.System.porps", "props"),
        ("print java.lang.System.out.charout", "charOut"),
        ("print java.lang.Sytem.props", "java.lang.System"),
        ("print System.out.charOut", "java.lang.System"),
        ("disasm Sleeper.wrok", "work"),
        ("disasm Sleeper.hashcode", "hashCode"),
        ("jit Sleper.work", "Sleeper"),
    ],
)
def test_nearest_name_of_the_target(jvmscope, jvm, arguments, meant):
    command, *rest = arguments.split()
    error = jvmscope.run(command, jvm.pid, *rest, expect=NO_ANSWER).stderr
    assert f"(did you mean '{meant}'?)" in error


def test_nearest_local(jvmscope, jvm):
    frames = jvmscope.thread(jvm.pid, "worker")["frames"]
    (index,) = [it["index"] for it in frames if it.get("method") == "work"]
    where = ("--thread", "worker", "--frame", index)
    error = jvmscope.run("print", jvm.pid, "N", *where, expect=NO_ANSWER).stderr
    assert "(did you mean 'n'?)" in error


@pytest.mark.parametrize("typed", ["HashMap", "java.util.HashMpa", "hashmap"])
def test_nearest_class_of_the_heap(jvmscope, jvm, typed):
    error = jvmscope.run("objects", jvm.pid, typed, expect=NO_ANSWER).stderr
    assert error.endswith("try java.util.HashMap\n")


@pytest.mark.parametrize("typed", ["nothing-like-it", "x", "w" * 5000])
def test_nothing_far_is_suggested(jvmscope, jvm, typed):
    error = jvmscope.run("stack", jvm.pid, "--thread", typed, expect=NO_ANSWER).stderr
    assert "no thread matches" in error and "did you mean" not in error


@pytest.mark.parametrize(
    "arguments, meant",
    [("stak", "stack"), ("help histro", "histo"), ("stack core --thraed=main", "--thread")],
)
def test_nearest_command_or_option(jvmscope, arguments, meant):
    assert f"(did you mean '{meant}'?)" in jvmscope.run(*arguments.split(), expect=USAGE).stderr


@pytest.mark.jdks(since=21)
def test_nearest_of_many_unmounted_threads(jvmscope, launch, jdk):
    jvm = launch(jdk, "Multitude", 2000, mode="interpreted", flags=["-Xmx128m"])
    result = jvmscope.run("stack", jvm.pid, "--all", "--thread", "reqest-1987", expect=NO_ANSWER)
    assert "(did you mean 'request-1987'?)" in result.stderr


def test_suggested_name_stays_text(jvmscope, launch):
    jvm = launch(DEBIAN, "OddlyNamed")
    error = jvmscope.run("stack", jvm.pid, "--thread", "clears[2J", expect=NO_ANSWER).stderr
    assert r"(did you mean 'clears\u001b[2J'?)" in error and "\x1b" not in error
