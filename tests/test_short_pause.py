"""What is done during a pause, counted in system calls."""

import json
import re
import shutil
import subprocess

import pytest

from support import programs, shipped
from support.jdks import DEBIAN
from support.product import PARTIAL, WHOLE

pytestmark = pytest.mark.release


def calls_of(jvmscope, tmp_path, *arguments):
    """The command's output, and its calls before, during and after the pause."""
    log = tmp_path / "calls"
    strace = [shutil.which("strace"), "-f", "-o", log, "-e", "ptrace,openat,process_vm_readv,exit"]
    output = jvmscope.run(*arguments, under=list(map(str, strace))).stdout
    calls = log.read_text().splitlines()
    start = next(i for i, call in enumerate(calls) if "PTRACE_INTERRUPT" in call)
    tracer = calls[start].split()[0]
    end = next(i for i, call in enumerate(calls) if re.match(rf"{tracer} +exit\(", call))
    return output, calls[:start], calls[start:end], calls[end:]


def bytes_read(calls):
    results = (re.search(r"process_vm_readv.* = (\d+)$", call) for call in calls)
    return sum(int(result[1]) for result in results if result)


def test_only_the_thread_that_is_asked_for_is_walked(jvmscope, launch, tmp_path):
    jvm = launch(DEBIAN, "Deep", 40, 2000, 0, mode="interpreted")
    everything = bytes_read(calls_of(jvmscope, tmp_path, "stack", jvm.pid)[2])
    for command, *options in ["stack"], ["print", "label", "--frame", "20"]:
        for name in "deep-7", "dee?-7":
            arguments = (command, jvm.pid, *options, "--thread", name)
            output, _, during, _ = calls_of(jvmscope, tmp_path, *arguments)
            assert '"deep-7"' in output
            assert bytes_read(during) < everything / 3


@pytest.mark.parametrize("command", ["stack", "frame", "whatis", "disasm", "capture"])
def test_debug_files_are_found_outside_the_pause(jvmscope, launch, tmp_path, command):
    whole = shipped.library("-Wl,--build-id=none")
    library, debug_file = tmp_path / "libshipped.so", tmp_path / "libshipped.debug"
    subprocess.run(["objcopy", "--only-keep-debug", whole, debug_file], check=True)
    strip = ["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", whole, library]
    subprocess.run(strip, check=True)
    jvm = shipped.start(launch, DEBIAN, library)
    frames = jvmscope.thread(jvm.pid, "worker")["frames"]
    (frame,) = (frame for frame in frames if frame.get("function") == "call_java")
    options = {
        "stack": [],
        "frame": ["--thread", "worker", "--frame", frame["index"]],
        "capture": ["-o", tmp_path / "capture"],
    }.get(command, [frame["pc"]])
    output, before, during, _ = calls_of(jvmscope, tmp_path, command, jvm.pid, *options)
    assert command == "capture" or "call_java" in output
    assert any(debug_file.name in call for call in before)
    assert not [call for call in during if "debug" in call and "openat" in call]


@pytest.mark.parametrize("kind", ["data", "library", "deleted"])
@pytest.mark.parametrize("command", ["stack", "info", "capture"])
def test_thousands_of_mappings_of_one_file(jvmscope, launch, tmp_path, kind, command):
    count, file = 3000, tmp_path / "mapped"
    file.write_bytes(
        programs.jni_library("faulty").read_bytes() if kind == "library" else b"x" * 4096
    )
    jvm = launch(DEBIAN, "Mapped", file, count)
    if kind == "deleted":
        file.unlink()
    options = ["-o", tmp_path / "capture"] if command == "capture" else []
    _, *calls = calls_of(jvmscope, tmp_path, command, jvm.pid, *options)
    assert sum(map(len, calls)) < 3 * count


@pytest.mark.jdks("17", "openj9")
def test_values_wait_for_a_collection_to_end(jvmscope, launch, jdk):
    compacts = ["-XX:+UseSerialGC"] if jdk.is_hotspot else ["-Xcompactexplicitgc"]
    jvm = launch(jdk, "Collecting", "full", mode="interpreted", flags=compacts)
    for _ in range(8):
        assert jvmscope.json("print", jvm.pid, "Collecting.BALLAST.length")["value"] == "20000"
        # The thread that allocates may be between safepoints.
        result = jvmscope.run("stack", jvm.pid, "--locals", "--json", expect=(WHOLE, PARTIAL))
        keepers = [it for it in json.loads(result.stdout)["threads"] if "keeper" in it["name"]]
        assert len(keepers) == 8
        assert "unreadable" not in json.dumps(keepers)
