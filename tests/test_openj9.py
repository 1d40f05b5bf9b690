"""What only OpenJ9 has: its collectors, its own dumps and its blob."""

import dataclasses
import shutil
import struct
from pathlib import Path

import pytest

from support.gdb import backtrace
from support.jdks import MODES, OPENJ9
from support.params import jdk_param
from support.product import (
    NO_ANSWER,
    PARTIAL,
    frame_name,
    frame_named,
    java_frames,
    locals_of,
    thread_named,
)
from test_locks import check_cycles
from test_values import SEED, check_values, start

pytestmark = pytest.mark.jdks(vm="openj9")

POLICIES = ("gencon", "balanced", "optthruput")
WIDTHS = {"compressed": "-Xcompressedrefs", "full": "-Xnocompressedrefs"}
QUICK = {("gencon", "full"), ("balanced", "compressed"), ("optthruput", "compressed")}

every_heap = pytest.mark.parametrize(
    "jdk, flags",
    [
        jdk_param(
            OPENJ9,
            [f"-Xgcpolicy:{policy}", flag],
            suffix=f"-{policy}-{width}",
            full=(policy, width) not in QUICK,
        )
        for policy in POLICIES
        for width, flag in WIDTHS.items()
    ],
)


@every_heap
@pytest.mark.kernel_core
def test_values_from_every_kind_of_target(jvmscope, launch, jdk, flags, mode):
    seed = SEED + len("".join(flags)) * 10 + MODES.index(mode)
    jvm = start(launch, jdk, mode, seed, flags=[*flags, "-Xcompactexplicitgc"])
    assert f"-Xgcpolicy:{jvmscope.json('info', jvm.pid)['collector']}" in flags
    before = check_values(jvmscope, jvm, "live", mode)
    jvm.ask("collect")
    after = check_values(jvmscope, jvm, "live", mode)
    assert after != before, "the collector moved nothing"
    for source in ("agent", "gcore", "core"):
        check_values(jvmscope, jvm, source, mode)


@every_heap
@pytest.mark.kernel_core
def test_jni_fault_under_an_upcall(jvmscope, launch, jdk, flags):
    only_a_core = ["-Xdump:none", "-Xdump:system:events=gpf"]
    jvm = launch(jdk, "Faulty", jni=["crasher", "faulty"], flags=[*flags, *only_a_core])
    tids = set(jvm.thread_states())
    jvm.resume()
    jvm.process.wait()
    (core,) = jvm.dumps("System")

    crash = jvmscope.json("crash", core)
    assert (crash["kind"], crash["signal"], crash["fault_address"]) == (
        "fault",
        "SIGSEGV",
        "0x1234",
    )
    assert (crash["thread"]["name"], crash["thread"]["complete"]) == ("victim", True)
    names = [frame_name(frame) for frame in crash["thread"]["frames"]]
    order = ["store", "Java_Crasher_writeTo", "Crasher.writeTo", "Faulty.called"]
    order += ["Java_Faulty_callBack", "Faulty.callBack", "java.lang.Thread.run"]
    assert names[0] == order[0]
    assert [name for name in names if name in order] == order
    assert f"RIP={int(crash['registers']['rip'], 16):016X}" in jvm.stderr

    stack = jvmscope.json("stack", core, "--locals", expect=PARTIAL)
    called = frame_named(thread_named(stack, "victim"), "Faulty.called")
    assert locals_of(called)["depth"]["value"] == "7"
    bystander = thread_named(stack, "bystander")
    assert bystander["tid"] in tids
    assert "registers of one thread" in bystander["stopped_because"]
    assert "Harness.pause" in map(frame_name, java_frames(bystander))


@pytest.mark.kernel_core
@pytest.mark.parametrize(
    "how, kind, signal, function",
    [
        ("release", "vm-error", None, "Java_Crasher_releaseUnheld"),
        ("abort", "abort", "SIGABRT", "Java_Crasher_abort"),
    ],
)
def test_deaths_without_a_fault(jvmscope, launch, jdk, how, kind, signal, function):
    flags = ["-XX:+HandleSIGABRT", "-Xdump:none", "-Xdump:system:events=abort+traceassert"]
    jvm = launch(jdk, "Crasher", how, jni=["crasher"], flags=flags)
    jvm.resume()
    jvm.process.wait()
    assert ("ASSERTION FAILED" in jvm.stderr) == (kind == "vm-error")
    crash = jvmscope.json("crash", *jvm.dumps("System"))
    assert (crash["kind"], crash.get("signal"), crash["thread"]["name"]) == (kind, signal, "victim")
    assert function in map(frame_name, crash["thread"]["frames"][:4])


@every_heap
@pytest.mark.kernel_core
def test_deadlocks_in_a_requested_dump(jvmscope, launch, jdk, flags):
    jvm = launch(jdk, "Locking", "calm", "deadlocks", mode="baseline", flags=flags)
    jvm.wait_idle()
    check_cycles(jvmscope.json("locks", jvm.pid))
    core = jvm.agent_core()
    check_cycles(jvmscope.json("locks", core))
    assert not jvmscope.json("crash", core)["crashed"]


def test_a_frame_that_was_compiled_in_mid_loop(jvmscope, launch, jdk):
    """The VM clears the references that it will not read, and forgets the monitors it holds."""
    jvm = launch(jdk, "Looping", "sleep", flags=["-Xjit:disableAsyncCompilation"])
    frame = frame_named(jvmscope.thread(jvm.pid, "looping"), "Looping.count")
    assert frame["kind"] == "compiled"
    assert locals_of(frame)["deadText"].get("value") in (None, '"word"')
    assert locals_of(frame)["rounds"]["value"] == "30000000"
    assert frame["locks_unknown"]
    assert "monitors are not recorded" in jvmscope.run("stack", jvm.pid).stdout


def test_an_interface_call_adds_no_frame(gdb, jvmscope, launch, jdk):
    """It calls a few instructions of its own method, which jump to the callee."""
    jvm = launch(jdk, "Looping", "repeat", mode="optimized", inline=False)
    code = jvmscope.json("disasm", jvm.pid, "Looping.dispatch")["code"]
    called = {line["text"].removeprefix("call ") for line in code}
    breaks = [f"break *{line['address']}" for line in code if line["address"] in called]
    assert breaks
    *_, stack = gdb.batch(["-p", jvm.pid], *breaks, "continue", "bt")
    names = [frame.name.split()[0] for frame in backtrace(stack)]
    assert names[:2] == ["Looping.dispatch", "Looping.round"]


def test_an_object_in_a_frame_that_refers_to_another(jvmscope, launch, jdk):
    """The compiler rarely nests them where a parameter shows it, so the test links the two."""
    flags = jdk.execution("optimized", "Unescaped", inline=False)
    # The compiler does not look into a callee that might be redefined.
    jvm = launch(jdk, "Unescaped", flags=flags, env={"TR_DisableHCR": "1"})
    thread = jvmscope.thread(jvm.pid, "holder")
    hold, relay = (frame_named(thread, f"Unescaped.{name}") for name in ("hold", "relay"))
    in_hold = ("--thread", "holder", "--frame", hold["index"])
    values = [locals_of(hold)["first"], locals_of(relay)["second"]]
    values.append(jvmscope.json("print", jvm.pid, "first.next", *in_hold))
    first, second, in_heap = (int(value["value"].split("@")[1], 16) for value in values)
    assert all(0 < address - int(relay["sp"], 16) < 4096 for address in (first, second))
    with Path(f"/proc/{jvm.pid}/mem").open("r+b", buffering=0) as memory:
        memory.seek(first)
        memory.seek(first + memory.read(16).index(struct.pack("<I", in_heap)))
        memory.write(struct.pack("<I", second))
    assert jvmscope.json("print", jvm.pid, "first.next.number", *in_hold)["value"] == "42"


def test_a_jvm_without_its_blob(jvmscope, launch, jdk, tmp_path):
    def link_or_copy(original, copy):
        if Path(copy).name in ("java", "libjli.so", "libjvm.so", "libj9vm29.so"):
            shutil.copy(original, copy)
        else:
            Path(copy).symlink_to(original)

    ignore = shutil.ignore_patterns("j9ddr.dat", "*.debuginfo", "legal", "man", "demo")
    shutil.copytree(jdk.home, tmp_path / "jdk", copy_function=link_or_copy, ignore=ignore)
    jvm = launch(dataclasses.replace(jdk, home=tmp_path / "jdk"), "Sleeper")
    assert "j9ddr.dat is beside" in jvmscope.run("stack", jvm.pid, expect=NO_ANSWER).stderr
