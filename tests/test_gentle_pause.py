"""Threads that sleep in calls which a stop would cut short are read whole, and never notice."""

import contextlib
import ctypes
import json
import os
import socket
import threading

import pytest

from support.dap import Client
from support.jdks import DEBIAN
from support.jvm import java_command
from support.pausing import drain, pause_often
from support.product import (
    PARTIAL,
    WHOLE,
    frame_name,
    frame_named,
    java_frames,
    locals_of,
    thread_named,
)
from support.programs import jni_library

C_CALLS = (
    *("write", "writev", "sendmsg", "sendfile", "recv-all"),
    *("epoll_wait", "sigwaitinfo", "sigtimedwait", "semop"),
    *("timed-recv", "timed-read", "timed-write", "timed-accept", "timed-connect"),
    *("large-frame", "growing-frame", "sometimes-growing-frame", "aligned-frame"),
)
JAVA_CALLS = ("channel-write", "gathering-write", "pipe-write", "transfer", "select", "accept")
JAVA_CALLS += ("stream-read",)
BUILDS = {
    "optimized": ("-O2",),
    "unoptimized": ("-O0", "-g"),
    "hardened": ("-O2", "-fno-omit-frame-pointer", "-fstack-clash-protection"),
}
_IPC_PRIVATE, _IPC_RMID = 0, 0


@pytest.fixture
def blocked(launch):
    """Starts Blocked.java."""
    libc = ctypes.CDLL(None)
    semaphore = libc.semget(_IPC_PRIVATE, 1, 0o600)

    def start(jdk, build="optimized", calls=C_CALLS, flags=()):
        library = jni_library("blocked", BUILDS[build], jdk.cpu.compiler).parent
        flags = [f"-Djava.library.path={library}", *flags]
        jvm = launch(jdk, "Blocked", -1 if jdk.machine else semaphore, *calls, flags=flags)
        jvm.wait_idle()
        return jvm

    yield start
    libc.semctl(semaphore, 0, _IPC_RMID)


def ended(jvm):
    jvm.wait_idle()
    jvm.ask()
    return jvm.facts["ended"]


def places(thread):
    return [(frame_name(frame), frame.get("pc"), frame.get("sp")) for frame in thread["frames"]]


def sleepers(stack):
    return {it["name"]: it for it in stack["threads"] if it["name"].startswith("in ")}


def check_whole_and_unharmed(jvmscope, jvm):
    capture = jvm.directory / "capture"
    # On AArch64, nothing names the JNI function that has called the C library's sendfile.
    lost = {"in transfer"} if jvm.jdk.machine else set()
    expect = PARTIAL if lost else WHOLE
    stack = jvmscope.json("stack", jvm.pid, "--locals", expect=expect)
    jvmscope.run("capture", jvm.pid, "-o", capture, expect=(WHOLE, expect))
    assert ended(jvm) == "[]"
    live = sleepers(stack)
    assert set(live) == {f"in {call}" for call in C_CALLS + JAVA_CALLS}
    assert {thread["name"] for thread in stack["threads"] if not thread["complete"]} == lost
    assert sleepers(jvmscope.json("stack", capture, "--locals", expect=expect)) == live
    assert "block_without_java" in map(frame_name, thread_named(stack, "without-java")["frames"])

    # A signal stops them all, so that they are walked from all of their registers.
    with jvm.stopped():
        stopped = sleepers(jvmscope.json("stack", jvm.pid, "--locals"))
    for name, thread in live.items():
        if name in lost:
            assert list(map(frame_name, java_frames(thread))) == list(
                map(frame_name, java_frames(stopped[name]))
            )
            continue
        if jvm.jdk.machine:  # whose kernel moves the pc back to a call that it may start again
            assert int(thread["frames"][0]["pc"], 16) - int(
                stopped[name]["frames"][0]["pc"], 16
            ) in (0, 4)
            stopped[name]["frames"][0]["pc"] = thread["frames"][0]["pc"]
        assert places(thread) == places(stopped[name]), name
        assert java_frames(thread) == java_frames(stopped[name]), name
    # Which also shows that these calls are the ones that a stop ends.
    harmed = ended(jvm)
    assert all(call in harmed for call in (*C_CALLS, "channel-write", "pipe-write", "without-java"))


def test_stacks_are_whole_and_calls_go_on(jvmscope, blocked, jdk):
    check_whole_and_unharmed(jvmscope, blocked(jdk))


@pytest.mark.jdks("17", "openj9")
@pytest.mark.parametrize("build", ["unoptimized", "hardened"])
def test_each_kind_of_c_frame(jvmscope, blocked, jdk, build):
    check_whole_and_unharmed(jvmscope, blocked(jdk, build))


@pytest.mark.jdks("17", "25", "openj9")
def test_under_compiled_callers(jvmscope, blocked, jdk):
    flags = ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=compileonly,Blocked::*"]
    if not jdk.is_hotspot:
        flags = ["-Xjit:limit={Blocked*},count=0,disableAsyncCompilation"]
    jvm = blocked(jdk, flags=flags)
    assert (
        frame_named(jvmscope.thread(jvm.pid, "in write"), "Blocked.sleepIn")["kind"]
        != "interpreted"
    )
    check_whole_and_unharmed(jvmscope, jvm)


@pytest.mark.jdks("17", "openj9")
def test_a_frame_that_cannot_be_measured_is_admitted(jvmscope, blocked, jdk):
    jvm = blocked(jdk, calls=["lost-frame"])
    thread = jvmscope.thread(jvm.pid, "in lost-frame", expect=PARTIAL)
    assert "frame pointer is not known" in thread["stopped_because"]
    assert frame_named(thread, "Java_Blocked_blockInGrowingFrame")["gap_follows"]
    assert locals_of(frame_named(thread, "Blocked.sleepIn"))["name"]["value"] == '"lost-frame"'
    assert ended(jvm) == "[]"


@pytest.mark.jdks("17", "openj9")
def test_no_command_cuts_a_call_short(jvmscope, blocked, jdk):
    jvm = blocked(jdk)
    for name, *options in (
        ["stack", "--all"],
        ["crash"],
        ["locks"],
        ["frame", "--thread", "in write", "--frame", "1"],
        ["disasm", "Blocked.main", "--bytecode"],
        ["print", "Blocked.ENDED"],
        ["whatis", "0x8"],
        ["jit"],
        ["info"],
        ["histo"],
        ["hprof", "-o", jvm.directory / "dump"],
        ["capture", "--heap", "-o", jvm.directory / "capture"],
    ):
        jvmscope.run(name, jvm.pid, *options)
        assert ended(jvm) == "[]", name
    jvmscope.run("doctor", jvm.pid, expect=(0, 1))
    with contextlib.closing(Client(jvmscope)) as client:
        client.start("attach", pid=jvm.pid)
        assert client.frame("in channel-write", "Blocked.sleepIn")
    assert ended(jvm) == "[]"


def test_registers_that_are_not_known_are_not_shown(jvmscope, blocked):
    jvm = blocked(DEBIAN, calls=["write"])
    capture = jvm.directory / "capture"
    jvmscope.run("capture", jvm.pid, "-o", capture)
    for target in jvm.pid, capture:
        frame = jvmscope.json("frame", target, "--thread", "in write", "--frame", "0")
        registers = frame["registers"]
        assert int(registers["rdx"], 16) == 8 << 20
        assert not {"rax", "rbx", "r12", "xmm0"} & set(registers)


@pytest.mark.skipif(os.geteuid() != 0, reason="changing user takes root")
def test_a_reader_that_cannot_see_the_calls_says_so(jvmscope, launch):
    become = ["/usr/bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    reach = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    jvm = launch.command(DEBIAN, [*become, *reach, *java_command(DEBIAN, "Sleeper")])
    jvm.wait_ready()
    only_ptrace = ["/usr/bin/setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    (warning,) = jvmscope.json("stack", jvm.pid, under=only_ptrace)["warnings"]
    assert "every thread was stopped" in warning


@pytest.mark.release
@pytest.mark.jdks("17", "openj9")
def test_many_pauses_harm_no_call_and_leak_nothing(jvmscope, blocked, jdk, full):
    jvm = blocked(jdk)
    incomplete, growth = pause_often(jvmscope, jvm, 10_000 if full else 300)
    assert (incomplete, ended(jvm)) == (0, "[]")
    assert growth < 16 << 10


@pytest.mark.jdks("17", "25", "openj9")
@pytest.mark.parametrize("source", ["live", "capture"])
def test_a_thread_that_wakes_is_right_or_says_so(jvmscope, launch, jdk, source, full):
    jvm = launch(jdk, "Restless", "loop", 500, 0, mode="interpreted", jni=["restless"])
    woke = asleep = 0
    samples = 60 if full else 8
    for _ in range(samples):
        target = jvm.pid
        if source == "capture":
            target = jvm.directory / "capture"
            jvmscope.run("capture", jvm.pid, "--force", "-o", target, expect=(WHOLE, PARTIAL))
        result = jvmscope.run("stack", target, "--locals", "--json", expect=(WHOLE, PARTIAL))
        answer = json.loads(result.stdout)
        thread = thread_named(answer, "restless")
        woke += thread.get("woke", False)
        assert not thread.get("woke") or "woke" in answer["warnings"][0]
        if "Restless.nap" not in map(frame_name, thread["frames"]):
            assert thread["complete"] or "kept waking" in thread["stopped_because"]
            continue
        asleep += 1
        turn = int(locals_of(frame_named(thread, "Restless.loop"))["round"]["value"])
        calls = [locals_of(it) for it in java_frames(thread) if it["method"] == "descend"]
        shown = [(int(it["round"]["value"]), int(it["left"]["value"])) for it in calls]
        assert shown == [(turn, left) for left in range(turn % 7 + 1)]
    assert woke and asleep >= samples * 0.75


@pytest.mark.release
def test_a_writer_that_seldom_sleeps_is_not_cut_short(jvmscope, launch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drain, args=(server, 0), daemon=True).start()
        jvm = launch(DEBIAN, "Restless", "write", server.getsockname()[1], jni=["restless"])
        while int(jvm.facts.get("calls", 0)) < 50:
            jvm.ask()
        incomplete, _ = pause_often(jvmscope, jvm, 200)
        jvm.ask()
    assert jvm.facts["cut short"] == "0" and incomplete < 100
