"""histo and hprof on a JVM whose threads are running, allocating or collecting."""

import contextlib
import json

import pytest

from support import damage, heaps, jdks
from support.params import jdk_param
from support.product import PARTIAL, WHOLE

BALLS, GUARDS = 64, 88
TRIES_FOR_EACH = 5
TRACED = ["-XX:+UseZGC"]


def count_in(answer, name):
    return heaps.our_histogram(answer).get(name, (0, 0))[0]


def whole_answers(jvmscope, wanted, *command, within=contextlib.nullcontext, seen=lambda _: None):
    """Yields so many. A thread may be caught as it takes a new buffer, but not nearly always."""
    whole = 0
    for _ in range(TRIES_FOR_EACH * wanted):
        with within():
            result = jvmscope.run(*command, "--json", expect=(WHOLE, PARTIAL))
        answer = json.loads(result.stdout)
        seen(answer)
        if result.returncode == PARTIAL:
            assert answer["warnings"]
            continue
        assert answer["skipped_bytes"] == 0
        yield answer
        if (whole := whole + 1) == wanted:
            return
    pytest.fail(f"only {whole} of {TRIES_FOR_EACH * wanted} were whole: {answer['warnings']}")


@pytest.mark.jdks("17")
def test_a_live_jvms_collection_is_waited_out(jvmscope, launch, jdk):
    jvm = launch(jdk, "Collecting", "full", flags=["-XX:+UseSerialGC"])
    copy, dump = jvm.directory / "capture", jvm.directory / "dump.hprof"

    def has_every_guard(answer):
        assert (answer["includes_garbage"], count_in(answer, "Collecting$Guard")) == (True, GUARDS)

    assert len(list(whole_answers(jvmscope, 8, "histo", jvm.pid, seen=has_every_guard))) == 8
    for _ in whole_answers(jvmscope, 1, "hprof", jvm.pid, "-o", dump, "--force"):
        assert ["Collecting$Guard", str(GUARDS)] in heaps.read_dump(dump)["class"]

    @contextlib.contextmanager
    def captured_anew():
        jvmscope.run("capture", jvm.pid, "--heap", "-o", copy, "--force", expect=(WHOLE, PARTIAL))
        yield

    next(whole_answers(jvmscope, 1, "histo", copy, within=captured_anew, seen=has_every_guard))


@pytest.mark.parametrize(
    "jdk, flags, mode",
    [
        jdk_param(jdks.DEBIAN, TRACED, "interpreted", suffix="-interpreted"),
        jdk_param(jdks.BY_NAME["8"], ["-XX:+UseConcMarkSweepGC"], "optimized", suffix="-cms"),
        jdk_param(jdks.BY_NAME["25"], ["-XX:+UseZGC"], "baseline", suffix="-z", full=True),
    ],
)
def test_a_trace_finds_what_only_a_running_frame_holds(jvmscope, launch, jdk, flags, mode, full):
    jvm = launch(jdk, "Juggling", mode=mode, flags=flags)
    for answer in whole_answers(jvmscope, 20 if full else 5, "histo", jvm.pid):
        assert (answer["includes_garbage"], count_in(answer, "Juggling$Ball")) == (False, BALLS)


@pytest.mark.full
@pytest.mark.jdks("17")
def test_no_reference_dangles_while_a_thread_allocates(jvmscope, launch, jdk):
    jvm = launch(jdk, "Juggling", "allocate", mode="optimized", flags=["-XX:+UseSerialGC"])
    dump = jvm.directory / "dump.hprof"
    for _ in whole_answers(jvmscope, 5, "hprof", jvm.pid, "-o", dump, "--force"):
        with jvm.stopped():  # to spare the CPU for the reader
            assert heaps.read_dump(dump)["dangling"] == []


@pytest.mark.jdks("17", "openj9")
def test_memory_that_a_thread_is_making_an_object_of_is_no_loss(jvmscope, launch, jdk):
    jvm = launch(jdk, "Newest", mode="interpreted")
    jvm.wait_idle()
    core = jvm.core()
    whole = jvmscope.json("histo", core)
    last = int(jvmscope.json("print", core, "Newest.last")["address"], 16)
    damage.overwrite(core, last, bytes(16))
    assert jvmscope.json("histo", core, expect=PARTIAL)["skipped_bytes"] == 16
    damage.set_registers(core, jvmscope.thread(core, "maker")["tid"], r8=last)
    answer = jvmscope.json("histo", core)
    assert (answer["skipped_bytes"], answer["total_count"]) == (0, whole["total_count"] - 1)


@pytest.mark.jdks("17")
def test_the_arguments_of_a_call_that_has_not_begun_are_roots(jvmscope, launch, jdk):
    jvm = launch(jdk, "Newest", mode="interpreted", flags=TRACED)
    jvm.wait_idle()
    assert count_in(jvmscope.json("histo", jvm.pid), "Newest$Argument") == 1


@pytest.mark.full
@pytest.mark.jdks("openj9")
def test_openj9s_own_dump_is_whole_though_threads_want_a_collection(jvmscope, launch, jdk):
    jvm = launch(jdk, "Thronged", flags=["-Xmn2m"])
    for _ in range(3):
        core = jvm.agent_core()
        answer = jvmscope.json("hprof", core, "-o", jvm.directory / "dump.hprof", "--force")
        assert answer["includes_garbage"]
        core.unlink()
