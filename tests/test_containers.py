"""A JVM in pid and mount namespaces of its own, whose JDK has a path that exists only there."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import cores, namespaces, shipped
from support.dap import Client
from support.gdb import SETTINGS
from support.jdks import DEBIAN
from support.params import jdk_params
from support.product import (
    NO_ANSWER,
    PARTIAL,
    WHOLE,
    checks_of,
    frame_name,
    frame_named,
    java_frames,
    thread_named,
)

pytestmark = namespaces.needed

SHELL = ("sh", "-c", '"$@"; true', "sh")


@pytest.fixture(scope="module", params=jdk_params("8", "17", "openj9"))
def jvm(request, module_launch):
    return namespaces.start_contained(module_launch, request.param)


def inner_tids(jvm):
    """The kernel's own account, by outer tid."""
    tids = {}
    for task in Path(f"/proc/{jvm.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            tids[int(task.name)] = int(
                re.search(r"NSpid:.*\t(\d+)", (task / "status").read_text())[1]
            )
    return tids


def moved_files(jvm):
    return "--lib-path", jvm.jdk.home, "--lib-path", shipped.library().parent


def test_every_command_by_the_outer_pid(jvmscope, jvm):
    assert not Path("/jdk").exists()
    worker = shipped.check_commands(jvmscope, jvm, jvm.pid)
    assert shipped.library_frames(worker) == shipped.with_lines(jvm)
    info = jvmscope.json("info", jvm.pid)
    assert (info["pid"], info["inner_pid"], info["warnings"]) == (jvm.pid, 1, [])
    for module in info["modules"]:
        assert module["file"] == f"/proc/{jvm.pid}/root{module['path']}"
    assert "/app/libshipped.so" in [module["path"] for module in info["modules"]]


def test_inner_and_outer_thread_ids(jvmscope, jvm):
    before = inner_tids(jvm)
    stack = jvmscope.json("stack", jvm.pid)
    lasting = before.items() & inner_tids(jvm).items()  # a JVM's own threads come and go
    assert {(it["tid"], it["inner_tid"]) for it in stack["threads"]} >= lasting
    worker = thread_named(stack, "worker")
    assert worker["inner_tid"] == int(jvm.facts["tid"])
    for tid in (worker["tid"], worker["inner_tid"]):
        text = jvmscope.run("stack", jvm.pid, "--thread", tid).stdout
        assert text.startswith(f'"worker" tid {worker["tid"]} ({jvm.facts["tid"]} inside) ')


@pytest.mark.parametrize("where", ["outside", "inside"])
def test_gcore(jvmscope, jvm, where):
    live = jvmscope.json("stack", jvm.pid)
    core = jvm.directory / "gcore"
    if where == "outside":
        cores.gcore(jvm.pid, core)
    else:
        cores.gcore(1, Path("/work/gcore"), namespaces.entering(jvm.pid))
    stack = jvmscope.json("stack", core, "--locals", *moved_files(jvm))
    worker = thread_named(stack, "worker")
    shipped.check_java(worker, jvm)
    assert shipped.library_frames(worker) == shipped.with_lines(jvm)
    assert worker.get("inner_tid", worker["tid"]) == int(jvm.facts["tid"])
    for name in ["main", "waiter", *(["VM Thread"] if jvm.jdk.is_hotspot else [])]:
        key = "tid" if where == "outside" else "inner_tid"
        assert thread_named(stack, name)["tid"] == thread_named(live, name)[key]
    # The running container's root stands in for a copy of its image.
    assert jvmscope.json("info", core, "--sysroot", f"/proc/{jvm.pid}/root")["warnings"] == []
    core.unlink()


def test_capture_has_both_ids(jvmscope, jvm, tmp_path):
    jvmscope.run("capture", jvm.pid, "-o", tmp_path / "capture")
    worker = jvmscope.thread(tmp_path / "capture", "worker")
    assert inner_tids(jvm)[worker["tid"]] == worker["inner_tid"]


def test_debug_adapter(jvmscope, jvm):
    client = Client(jvmscope)
    client.start("attach", pid=jvm.pid)
    frame = client.frame("worker", "Shipped.serve")
    assert client.scope(frame, "Locals")["order"]["value"] == '"order-7"'
    client.close()


def test_doctor_looks_inside(jvmscope, jvm):
    checks = checks_of(jvmscope, jvm.pid)
    assert checks["jvm"]["ok"] and checks["files"]["ok"]
    assert any(key.startswith("symbols:") and key.endswith("/libjvm.so") for key in checks)
    if not cores.why_no_kernel_cores():
        assert checks["core.directory"]["detail"] == "cores go to /work"


@pytest.mark.jdks("17", "openj9")
def test_gdb(jvmscope, gdb, launch, jdk):
    jvm = namespaces.start_contained(launch, jdk)
    command = namespaces.as_its_root(jvm.pid)
    command += jvmscope.command("gdb", "-nx", "-batch", *(f"-iex={it}" for it in SETTINGS))
    command += ["-p", str(jvm.pid), "-ex", "thread apply all bt"]
    output = subprocess.run(command, capture_output=True, text=True, env=gdb.env, check=True).stdout
    assert re.search(r'Shipped\.serve.*amount=42, order="order-7"', output), output


def check_death(crash, how):
    if how == "fault":
        shipped.check_fault(crash)
    else:
        assert (crash["kind"], crash["signal"]) == ("abort", "SIGABRT")
        assert frame_name(crash["thread"]["frames"][0]) == "abort"
        assert frame_name(java_frames(crash["thread"])[0]) == "Shipped.die"


@pytest.mark.kernel_core
@pytest.mark.jdks("8", "25", "openj9")
@pytest.mark.parametrize("how", ["fault", "abort"])
def test_kernel_core(jvmscope, launch, jdk, how):
    """OpenJ9 is pid 1 here. HotSpot would leave no core as that."""
    jvm = namespaces.start_contained(launch, jdk, under=SHELL if jdk.is_hotspot else ())
    assert checks_of(jvmscope, jvm.pid)["core.init"]["ok"]
    jvm.resume(how)
    core = jvm.crash_core()
    check_death(jvmscope.json("crash", core, *moved_files(jvm)), how)
    worker = jvmscope.thread(core, "worker", *moved_files(jvm), expect=(WHOLE, PARTIAL))
    shipped.check_java(worker, jvm)
    assert worker["tid"] == int(jvm.facts["tid"]) and "inner_tid" not in worker


@pytest.mark.jdks("8", "17")
@pytest.mark.parametrize("how", ["fault", "abort"])
def test_hotspot_that_crashes_as_pid_1(jvmscope, launch, jdk, how):
    """It can be read while it waits in its error handler, and doctor foresees no core."""
    waiting = "-XX:OnError=echo READY && read line"
    jvm = namespaces.start_contained(launch, jdk, flags=[waiting])
    assert "--init" in checks_of(jvmscope, jvm.pid)["core.init"]["remedy"]
    jvm.ask(how)
    check_death(jvmscope.json("crash", jvm.pid), how)
    jvm.resume()
    with pytest.raises(RuntimeError, match="expected one core"):
        jvm.crash_core()


@pytest.mark.kernel_core
@pytest.mark.jdks("17", "openj9")
def test_kernel_core_asked_for_from_outside(jvmscope, launch, jdk):
    jvm = namespaces.start_contained(launch, jdk, under=SHELL)
    os.kill(jvm.pid, signal.SIGABRT)
    core = jvm.crash_core()
    assert jvmscope.json("crash", core, *moved_files(jvm))["kind"] == "killed"
    shipped.check_commands(jvmscope, jvm, core, *moved_files(jvm))


def test_chroot_debug_file_and_source(jvmscope, launch):
    """An absolute link leads on from the container's root, where the source is too."""
    jvm = namespaces.start_contained(launch, DEBIAN, enter="chroot")
    root = Path(f"/proc/{jvm.pid}/root")
    info = jvmscope.json("info", jvm.pid)
    (module,) = [it for it in info["modules"] if it["path"].endswith("/libshipped.so")]
    assert module["file"] == f"{root}/app/libshipped.so"

    (root / "app/libshipped.so").rename(root / "tmp/libshipped.so")
    (root / "tmp/libshipped.so").unlink()
    (root / "tmp/libshipped.debuginfo").symlink_to("/app/kept")
    (root / "app/kept").write_bytes(shipped.library().read_bytes())
    worker = jvmscope.thread(jvm.pid, "worker", under=namespaces.WITHOUT_MAP_FILES)
    assert shipped.library_frames(worker) == shipped.with_lines(jvm)

    frame = frame_named(worker, "call_java")
    source = root / frame["file"].lstrip("/")
    source.parent.mkdir(parents=True)
    (root / "app/source").write_text("the container's copy\n" * 20)
    source.symlink_to("/app/source")
    where = ("--thread", "worker", "--frame", frame["index"])
    assert "the container's copy" in jvmscope.run("frame", jvm.pid, *where).stdout
    capture = jvm.directory / "capture"
    jvmscope.run("capture", jvm.pid, "-o", capture)
    assert (
        "the container's copy" in jvmscope.run("frame", capture, *where, "--sysroot", root).stdout
    )


@pytest.mark.parametrize("enter", ["pivot_root", "chroot"])
def test_doctor_follows_links_to_cores_inside(jvmscope, launch, tmp_path, enter):
    jvm = namespaces.start_contained(launch, DEBIAN, enter=enter)
    root = Path(f"/proc/{jvm.pid}/root")
    (root / "work/inside").symlink_to("/app")
    (root / "work/outside").symlink_to(tmp_path)
    for pattern, ok in [("/work/inside/%p", True), ("inside/%p", True), ("outside/%p", False)]:
        under = namespaces.with_kernel_settings(tmp_path, {"core_pattern": pattern}, jvm.pid)
        assert checks_of(jvmscope, jvm.pid, under=under)["core.directory"]["ok"] == ok


def test_proc_of_another_namespace_is_not_believed(jvmscope):
    under = [*namespaces.UNSHARE, "--pid", "--fork"]
    for command in ("stack", os.getpid()), ("doctor",):
        result = jvmscope.run(*command, under=under, expect=NO_ANSWER)
        assert "another pid namespace" in result.stderr
