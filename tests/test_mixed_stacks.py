"""Java and native frames in call order, and the threads that run no Java."""

import dataclasses
import shutil
import subprocess
from pathlib import Path

import pytest

from support import damage
from support.jdks import DEBIAN
from support.product import PARTIAL, frame_name, frame_named, java_frames, locals_of, thread_named
from support.truth import assert_matches_own_trace

DEPTH = 40
SYSCALL = b"\x0f\x05"


def start_nested(launch, jdk, **options):
    jvm = launch(jdk, "Nested", DEPTH, jni=["nested"], **options)
    jvm.wait_idle()
    return jvm


def names_among(thread, wanted):
    return [name for frame in thread["frames"] if (name := frame_name(frame)) in wanted]


def check_nested_calls(stack, jvm):
    thread = thread_named(stack, "nested")
    assert_matches_own_trace(thread, jvm.facts)
    cycle = ["Nested.callBack", "call_java", "Java_Nested_descend", "Nested.descend"]
    assert names_among(thread, cycle) == cycle * (DEPTH + 1)
    callbacks = [frame for frame in thread["frames"] if frame_name(frame) == "Nested.callBack"]
    if jvm.jdk.is_hotspot or callbacks[0]["kind"] == "interpreted":
        depths = [locals_of(frame)["depth"]["value"] for frame in callbacks]
        assert depths == [str(depth) for depth in range(DEPTH + 1)]
    return thread


def test_java_and_jni_call_each_other(jvmscope, launch, jdk, mode):
    jvm = start_nested(launch, jdk, mode=mode)
    thread = check_nested_calls(jvmscope.json("stack", jvm.pid, "--locals"), jvm)
    kinds = {(frame_name(frame), frame["kind"]) for frame in thread["frames"]}
    assert ("Nested.descend", "native-method") in kinds
    assert ("Nested.callBack", "interpreted" if mode == "interpreted" else "compiled") in kinds


def test_native_frames_and_threads(jvmscope, launch, jdk, source):
    jvm = start_nested(launch, jdk, mode="interpreted")
    tids = set(jvm.thread_states())
    stack = jvmscope.json("stack", jvm.target(source), "--locals")
    listed = [thread["tid"] for thread in stack["threads"]]
    assert len(listed) == len(set(listed))
    assert set(listed) == tids
    assert all(thread["complete"] and thread["frames"] for thread in stack["threads"])

    frames = check_nested_calls(stack, jvm)["frames"]
    callback = next(frame for frame in frames if frame_name(frame) == "Nested.callBack")
    c_frame = next(frame for frame in frames if frame_name(frame) == "call_java")
    assert c_frame["kind"] == "native"
    assert Path(c_frame["module"]).name == "libnested.so"
    assert Path(c_frame["file"]).name == "nested.c"
    assert str(c_frame["line"]) == locals_of(callback)["callingLine"]["value"]

    (plain,) = [thread for thread in stack["threads"] if names_among(thread, ["plain_thread"])]
    assert not plain["java"]
    assert not java_frames(plain)

    order = ["Nested.fromAttachedThread", "attaching_thread"]
    assert names_among(thread_named(stack, "attached"), order) == order

    signalled = thread_named(stack, "signalled")
    order = ["sleeping_handler", "Java_Nested_sleepInSignalHandler", "Nested.sleepInSignalHandler"]
    assert names_among(signalled, order) == order
    assert signalled["frames"][frame_named(signalled, order[0])["index"] + 1]["kind"] == "signal"


def test_a_thread_that_has_not_yet_run(jvmscope, launch, tmp_path):
    """A thread is put back to where it began: just past the system call that made it."""
    core = start_nested(launch, DEBIAN).core()
    threads = jvmscope.json("stack", core)["threads"]
    (thread,) = [it for it in threads if names_among(it, ["plain_thread"])]
    first, tid = thread["frames"][-1], thread["tid"]
    (libc,) = [it for it in jvmscope.json("info", core)["modules"] if "/libc." in it["path"]]
    before = Path(libc["path"]).read_bytes()[: int(first["module_offset"], 16)]
    pc = int(first["pc"], 16) - len(before.rpartition(SYSCALL)[2])
    damage.set_registers(core, tid, rip=pc, rsp=int(first["sp"], 16), rax=0)

    jvmscope.run("capture", core, "-o", tmp_path / "capture")
    for target in core, tmp_path / "capture":
        (new,) = jvmscope.json("stack", target, "--thread", tid)["threads"]
        assert new["complete"] and [frame["pc"] for frame in new["frames"]] == [hex(pc)]

    # Its creator has callers, so there the same stack is damaged.
    damage.set_registers(core, tid, rax=tid)
    jvmscope.run("stack", core, "--thread", tid, expect=PARTIAL)


@pytest.mark.jdks(vm="hotspot")
def test_the_vms_own_threads_have_demangled_frames(jvmscope, launch, jdk):
    jvm = launch(jdk, "Sleeper")
    jvm.wait_idle()
    threads = jvmscope.json("stack", jvm.pid)["threads"]
    (vm_thread,) = [
        thread
        for thread in threads
        if any(frame_name(frame).startswith("VMThread::run") for frame in thread["frames"])
    ]
    assert not vm_thread["java"]
    assert not any(frame_name(f).startswith("_Z") for thread in threads for f in thread["frames"])


def test_java_only_keeps_the_frame_numbers(jvmscope, launch):
    jvm = start_nested(launch, DEBIAN)
    mixed = jvmscope.thread(jvm.pid, "nested")
    assert jvmscope.thread(jvm.pid, "nested", "--java-only")["frames"] == java_frames(mixed)


def test_threads_are_chosen_by_name_glob_or_tid(jvmscope, launch):
    jvm = launch(DEBIAN, "Deep", 12, 1, 0)

    def chosen(pattern):
        return sorted(
            t["name"] for t in jvmscope.json("stack", jvm.pid, "--thread", pattern)["threads"]
        )

    assert chosen("deep-1") == ["deep-1"]
    assert chosen("deep-1*") == ["deep-1", "deep-10", "deep-11"]
    assert chosen(jvmscope.thread(jvm.pid, "deep-7")["tid"]) == ["deep-7"]


@pytest.mark.jdks(since=21, vm="hotspot")
def test_foreign_function_upcall(jvmscope, launch, jdk, mode):
    jvm = launch(jdk, "Upcall", mode=mode, flags=["--enable-native-access=ALL-UNNAMED"])
    thread = jvmscope.thread(jvm.pid, "sorter")
    assert_matches_own_trace(thread, jvm.facts)
    callee, caller = (
        frame_named(thread, f"Upcall.{name}")["index"] for name in ("compare", "sort")
    )
    assert any("qsort" in frame_name(frame) for frame in thread["frames"][callee:caller])


def stripped_copy(jdk, directory):
    """A JDK of links, but for libjvm.so and the files by whose real paths a JDK finds itself."""

    def link_or_copy(original, copy):
        if Path(copy).name == "libjvm.so":
            subprocess.run(["strip", "--strip-all", "-o", copy, original], check=True)
        elif Path(copy).name in ("java", "libjli.so"):
            shutil.copy(original, copy)
        else:
            Path(copy).symlink_to(original)

    def unneeded(_, names):
        return {"docs", "legal", "man", "include", "conda-meta"} & set(names)

    shutil.copytree(jdk.home, directory, copy_function=link_or_copy, ignore=unneeded)
    return dataclasses.replace(jdk, home=directory)


@pytest.mark.jdks(vm="hotspot")
def test_stripped_libjvm(jvmscope, launch, jdk, tmp_path):
    stripped = stripped_copy(jdk, tmp_path / "jdk")
    jvm = start_nested(launch, stripped, mode="optimized")
    maps = Path(f"/proc/{jvm.pid}/maps").read_text().splitlines()
    assert all(str(tmp_path) in line for line in maps if line.endswith("libjvm.so"))
    for source in ("live", "core"):
        thread = check_nested_calls(jvmscope.json("stack", jvm.target(source), "--locals"), jvm)
        assert any(frame_name(frame).startswith("JVM_Sleep") for frame in thread["frames"])
    shutil.rmtree(stripped.home)
