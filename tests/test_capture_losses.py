"""What a capture lacks is called by its cause: a death, a truncation, or having been left out."""

import os

import pytest

from support.jdks import DEBIAN
from support.pausing import killing_at
from support.product import NO_ANSWER, PARTIAL, WHOLE, frame_named, thread_named
from test_capture import segments


@pytest.mark.parametrize(
    "reads, options",
    [(1, []), (100, []), (100, ["--redact"]), (100, ["--heap"])],
)
def test_jvm_that_is_killed_meanwhile(jvmscope, launch, tmp_path, reads, options):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    env = killing_at(jvmscope, reads)
    path = tmp_path / "capture"
    path.write_text("an earlier capture")
    result = jvmscope.run(
        "capture", jvm.pid, "-o", path, "--force", *options, env=env, expect=NO_ANSWER
    )
    assert f"process {jvm.pid} died" in result.stderr.splitlines()[-1]
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "an earlier capture")


@pytest.mark.kernel_core
@pytest.mark.parametrize("options", [[], ["--redact"]])
def test_truncated_core(jvmscope, launch, tmp_path, options):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    core, path = jvm.core(), tmp_path / "capture"
    with core.open("rb") as file:
        loads = segments(file.read(1 << 20))[1:]
    stack = jvmscope.json("stack", core)
    (first,) = (thread for thread in stack["threads"] if thread["tid"] == jvm.pid)
    main_sp = int(first["frames"][-1]["sp"], 16)

    # The stack of the process's first thread is nearly last, and has no Java frames.
    os.truncate(core, next(at for _, at, start, size in loads if 0 <= main_sp - start < size))
    report = jvmscope.json("capture", core, "-o", path, *options, expect=PARTIAL)
    (lack,) = (it for it in report["warnings"] if "lost to truncation" in it)
    assert f"the stacks of 1 of its {len(stack['threads'])} threads are incomplete" in lack
    assert jvmscope.json("stack", path, "--thread", "worker")["threads"] == [
        thread_named(stack, "worker")
    ]
    assert jvmscope.json("capture", path, "-o", tmp_path / "again", expect=PARTIAL)["bytes"]

    path.unlink()
    for size in range(core.stat().st_size, 0, -core.stat().st_size // 8):
        os.truncate(core, size)
        shown = jvmscope.run("stack", core, expect=(NO_ANSWER, PARTIAL)).stdout
        useful = " interpreted " in shown or " native-method " in shown
        result = jvmscope.run(
            "capture", core, "-o", path, *options, expect=PARTIAL if useful else NO_ANSWER
        )
        assert "truncat" in result.stderr.splitlines()[-1 if not useful else 0]
        assert path.exists() == useful
        path.unlink(missing_ok=True)
    assert not useful


def unreadable_parts(value):
    if value["status"] == "unreadable":
        yield value
    for member in value.get("fields", []) + value.get("elements", []):
        yield from unreadable_parts(member)


@pytest.mark.jdks("17", "openj9")
def test_what_was_left_out_is_not_called_damaged(jvmscope, launch, tmp_path, jdk):
    pid, path = launch(jdk, "Reaching", mode="interpreted").pid, tmp_path / "capture"
    jvmscope.run("capture", pid, "-o", path, "--depth", 0)
    index = frame_named(jvmscope.thread(pid, "holder"), "Reaching.hold")["index"]
    frame = ("--thread", "holder", "--frame", index)
    far = jvmscope.json("print", pid, "Reaching$Aside.last")["address"]
    for arguments in [
        ("chain", *frame, "--depth", 150),
        ("numbers", *frame, "--limit", 20_000),
        (far,),
    ]:
        value = jvmscope.json("print", path, *arguments, expect=PARTIAL)
        details = {part["detail"] for part in unreadable_parts(value)}
        assert details
        assert all(detail.endswith("left out of this capture") for detail in details), details
    for command, *arguments in [
        ("print", "java.util.zip.ZipFile.OPEN_READ"),
        ("print", "java.lang.Thread$State.NEW"),
        ("disasm", "java.lang.String.toString", "--bytecode"),
        ("disasm", "JVM_Halt"),
        ("jit", "java.lang.String.toString"),
        ("whatis", far),
    ]:
        result = jvmscope.run(command, path, *arguments, expect=(WHOLE, NO_ANSWER, PARTIAL))
        assert "damaged" not in result.stdout + result.stderr
