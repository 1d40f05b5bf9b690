"""`sweep`. On stock JVMs, a script stands in for the bugs: it misbehaves for chosen values."""

import getpass
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import namespaces, programs
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.product import NO_ANSWER, USAGE, WHOLE, frame_name
from support.sanitizers import GCC_UBSAN, NO_UBSAN_JAVA, UBSAN_JAVA, stacks_in

JAVA = DEBIAN.tool("java")
INT_MAX = "2147483647"
FEEDBACK = ("--match", "Tier[34]LoadFeedback")
# One table, and no JVM, for tests of what happens around the runs.
TABLE = "intx Knob [ 1 ... 9 ] {product} {default}"
REFUSE_OUTSIDE = "*=0 | *=10) echo Could not create the Java Virtual Machine; exit 1 ;;"


@pytest.fixture
def place(tmp_path):
    """Options that run jvmscope in an empty directory, and check that it leaves no scratch."""
    (scratch := tmp_path / "scratch").mkdir()
    (work := tmp_path / "work").mkdir()
    yield {"cwd": work, "env": {"TMPDIR": str(scratch), "PATH": os.defpath}, "timeout": 300}
    assert not list(scratch.iterdir())


def outcomes(answer):
    return {f"{r['flag']}={r['value']}": r["outcome"] for r in answer["results"]}


def script(cases, ending="true"):
    return ["sh", "-c", f'case "$_JAVA_OPTIONS" in {cases} esac; {ending}']


def stand_in(cases, table=TABLE):
    return script(f"*PrintFlagsRanges) echo '{table}' ;; {cases}")


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


@pytest.mark.jdks(since=11, vm="hotspot")
def test_ends_run_and_beyond_them_is_rejected(jvmscope, place, jdk):
    matches = ("--match", "Tier3LoadFeedback", "--match", "G1LastPLABAverageOccupancy")
    answer = jvmscope.json("sweep", *matches, "--", jdk.tool("java"), "-version", **place)
    assert outcomes(answer) == {
        "G1LastPLABAverageOccupancy=0.000": "rejected",
        "G1LastPLABAverageOccupancy=0.001": "ok",  # an experimental flag
        "G1LastPLABAverageOccupancy=100.000": "ok",
        "G1LastPLABAverageOccupancy=100.001": "rejected",
        "Tier3LoadFeedback=-1": "rejected",
        "Tier3LoadFeedback=0": "ok",
        f"Tier3LoadFeedback={INT_MAX}": "ok",
        "Tier3LoadFeedback=2147483648": "rejected",
    }
    assert [r["within_range"] for r in answer["results"]] == [False, True, True, False] * 2
    assert answer["findings"] == answer["baseline"] == answer["warnings"] == []


def test_a_constraint_is_no_bug_and_the_users_own_value_does_not_mask_ours(jvmscope, place):
    command = (JAVA, "-XX:MinHeapFreeRatio=10", "-version")
    answer = jvmscope.json("sweep", "--match", "MinHeapFreeRatio", "--", *command, **place)
    (top,) = (result for result in answer["results"] if result["value"] == "100")
    assert (top["outcome"], top["within_range"]) == ("rejected", True)
    assert "MaxHeapFreeRatio" in top["detail"]


@pytest.mark.jdks("8", "openj9")
def test_a_jvm_with_no_ranges(jvmscope, place, jdk):
    result = jvmscope.run("sweep", "--", jdk.tool("java"), "-version", expect=NO_ANSWER, **place)
    assert "this JVM declares no ranges" in result.stderr
    assert result.stdout == ""


def test_findings_are_grouped_and_the_baseline_is_apart(jvmscope, place):
    java = shlex.join(GCC_UBSAN.java(DEBIAN, "misalign"))
    command = script(
        f"*Feedback=0) bug=overflow ;; *4LoadFeedback={INT_MAX}) bug=divide ;;", f"exec {java} $bug"
    )
    answer = jvmscope.json("sweep", *FEEDBACK, "--", *command, expect=NO_ANSWER, **place)
    overflow, division, crash = answer["findings"]
    assert [(value["flag"], value["value"]) for value in overflow["values"]] == [
        ("Tier3LoadFeedback", "0"),
        ("Tier4LoadFeedback", "0"),
    ]
    assert "signed integer overflow" in overflow["headline"]
    assert "Sanitized.inner" in map(frame_name, overflow["thread"]["frames"])
    assert (division["outcome"], crash["outcome"]) == ("sanitizer", "crash")
    assert crash["headline"].startswith("SIGFPE")
    assert frame_name(crash["thread"]["frames"][0]) == "Java_Sanitized_act"
    (usual,) = answer["baseline"]
    assert "misaligned" in usual["headline"]
    assert outcomes(answer)[f"Tier3LoadFeedback={INT_MAX}"] == "ok"
    assert answer["results"][1]["fingerprint"] == overflow["fingerprint"]

    again = subprocess.run(["sh", "-c", overflow["command"]], capture_output=True, check=True)
    assert overflow["headline"].encode() in again.stderr
    assert not list(place["cwd"].iterdir())


def test_text(jvmscope, place):
    command = script("*=0) bug=overflow ;;", f"{shlex.join(GCC_UBSAN.java(DEBIAN))} misalign $bug")
    place["env"]["UBSAN_OPTIONS"] = "log_path=elsewhere"
    arguments = ("sweep", "--match", "Tier3LoadFeedback", "--", *command)
    text = jvmscope.run(*arguments, expect=NO_ANSWER, **place).stdout
    assert text.startswith("1 finding from 4 values of 1 flag: 1 ok, 2 rejected, 1 sanitizer\n")
    finding, usual = text.split("Also with no flag changed")
    assert re.search(r"\nwith +Tier3LoadFeedback=0\n", finding)
    assert re.search(r"\nreproduce +_JAVA_OPTIONS=-XX:Tier3LoadFeedback=0 sh -c '", finding)
    assert "Sanitized.outer" in [frame.function for frame in stacks_in(finding)[0]]
    assert text.count("misaligned") == usual.count("misaligned") == 1


def test_a_hung_jvm_is_shown_and_ended(jvmscope, place, tmp_path):
    java = shlex.join(GCC_UBSAN.java(DEBIAN, "hang"))
    hang = f"*=9) echo $$ >{tmp_path}/pid; _JAVA_OPTIONS= exec {java} ;;"
    arguments = ("--timeout", 8, "--", *stand_in(f"{REFUSE_OUTSIDE} {hang}"))
    (finding,) = jvmscope.json("sweep", *arguments, expect=NO_ANSWER, **place)["findings"]
    assert (finding["outcome"], finding["headline"]) == ("timeout", "still running after 8 s")
    assert "Harness.pause" in map(frame_name, finding["thread"]["frames"])
    pid = int((tmp_path / "pid").read_text())
    assert not is_running(pid)
    assert not Path(f"/tmp/hsperfdata_{getpass.getuser()}/{pid}").exists()


HOG = f"{sys.executable} -c 'import time; x = b\"x\" * 200_000_000; time.sleep(100)'"


def test_a_value_outside_its_range_that_exhausts_memory_was_accepted(jvmscope, place):
    command = stand_in(f"*=10) {HOG} ;;")
    answer = jvmscope.json("sweep", "--memory", 64, "--", *command, expect=NO_ANSWER, **place)
    assert [r["outcome"] for r in answer["results"]] == ["accepted", "ok", "ok", "accepted"]
    assert "used more than 64 MB" in answer["results"][-1]["detail"]


def test_each_way_to_end(jvmscope, place):
    cases = f"*=1) {HOG} ;; *=9) echo broken; exit 3 ;; *=10) kill -SEGV $$ ;;"
    answer = jvmscope.json("sweep", "--memory", 64, "--", *stand_in(cases), expect=1, **place)
    assert [(r["outcome"], r["detail"]) for r in answer["results"]] == [
        ("accepted", "ran with a value outside its range"),
        ("resources", "used more than 64 MB"),
        ("failed", "exit status 3: broken"),
        ("crash", "died of signal 11 (Segmentation fault), which no JVM handled"),
    ]
    assert [finding["outcome"] for finding in answer["findings"]] == ["accepted", "failed", "crash"]


def test_the_widest_ranges(jvmscope, place):
    table = (
        "intx Signed [ -9223372036854775808 ... 9223372036854775807 ] {product}\n"
        "uintx Unsigned [ 0 ... 18446744073709551615 ] {product}\n"
        f"double Real [ -1.500 ... {sys.float_info.max:.3f} ] {{product}}\n"
        "int Single [ 4 ... 4 ] {product}\n"
        "int Free [ ... ] {product}\n"
        "int Bad [ x ... 1 ] {product}"
    )
    answer = jvmscope.json("sweep", "--", *stand_in("", table), expect=NO_ANSWER, **place)
    assert list(outcomes(answer)) == [
        *(f"Signed={n}" for n in (-(2**63) - 1, -(2**63), 2**63 - 1, 2**63)),
        *(f"Unsigned={n}" for n in (-1, 0, 2**64 - 1, 2**64)),
        *("Real=-1.501", "Real=-1.500", f"Real={sys.float_info.max!r}"),
        *("Single=3", "Single=4", "Single=5"),
    ]


def test_runs_overlap_each_in_a_directory_of_its_own(jvmscope, place, tmp_path):
    os.mkfifo(meeting := tmp_path / "meeting")
    daemon = f"setsid sleep 1000 & echo $! >>{tmp_path}/daemons"
    cases = (
        f"{REFUSE_OUTSIDE} *=1) mkdir mine && echo >{meeting} && {{ {daemon}; }} || exit 1 ;;"
        f"*=9) mkdir mine && read line <{meeting} || exit 1 ;;"
    )
    answer = jvmscope.json("sweep", "--jobs", 2, "--", *stand_in(cases), **place)
    assert list(outcomes(answer).values()) == ["rejected", "ok", "ok", "rejected"]
    assert not is_running(int((tmp_path / "daemons").read_text()))
    assert not list(place["cwd"].iterdir())


@namespaces.needed
def test_runs_take_turns_in_a_control_group_with_room_for_one(jvmscope, place, tmp_path):
    limits = "mkdir memory; echo 1500000000 | tee memory.max >memory/memory.limit_in_bytes"
    small = namespaces.after(f"mount -t tmpfs none /sys/fs/cgroup; (cd /sys/fs/cgroup; {limits})")
    turn = tmp_path / "turn"
    cases = f"{REFUSE_OUTSIDE} *=[19]) mkdir {turn} && sleep 0.3 && rmdir {turn} || exit 1 ;;"
    answer = jvmscope.json("sweep", "--", *stand_in(cases), under=small, **place)
    assert list(outcomes(answer).values()) == ["rejected", "ok", "ok", "rejected"]


def test_relative_paths_work(jvmscope, place, tmp_path):
    (place["cwd"] / "jdk").symlink_to(DEBIAN.home)
    (tmp_path / "classes").symlink_to(programs.classes("Sanitized"))
    (tmp_path / "lib").symlink_to(GCC_UBSAN.library.parent)
    command = ("jdk/bin/java", "-cp", "../classes", "-Djava.library.path=../lib", "Sanitized")
    answer = jvmscope.json("sweep", "--match", "Tier3LoadFeedback", "--", *command, **place)
    assert list(outcomes(answer).values()) == ["rejected", "ok", "ok", "rejected"]
    assert answer["warnings"] == []
    assert (tmp_path / "classes/Sanitized.class").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_leaves_nothing(jvmscope, place, tmp_path, number):
    pid_file = tmp_path / "pid"
    cases = f"{REFUSE_OUTSIDE} *=9) echo $$ >{pid_file}; exec sleep 1000 ;;"
    command = jvmscope.command("sweep", "--jobs", 1, "--", *stand_in(cases))
    options = {"cwd": place["cwd"], "env": place["env"], "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as sweep:
        wait_for(lambda: pid_file.exists() and pid_file.read_text(), "the run to start")
        sweep.send_signal(number)
        assert sweep.wait() == -number
        if number == signal.SIGINT:
            assert not is_running(int(pid_file.read_text()))
            assert "from 2 values of 1 flag: 1 ok, 1 rejected" in sweep.stdout.read()
    wait_for(lambda: not is_running(int(pid_file.read_text())), "the run to end")
    wait_for(lambda: not list((tmp_path / "scratch").iterdir()), "the scratch directory to go")


def test_a_terminal_gets_a_progress_bar(jvmscope, place):
    ours, theirs = pty.openpty()
    command = jvmscope.command("sweep", "--", *stand_in(f"{REFUSE_OUTSIDE} *=9) sleep 1 ;;"))
    subprocess.run(command, stderr=theirs, cwd=place["cwd"], env=place["env"], check=True)
    os.close(theirs)
    assert re.search(rb"\rTrying 4 values \[#* *\] +\d+%", os.read(ours, 65536))
    os.close(ours)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--match", "Nothing*", "--", *stand_in("")], NO_ANSWER, "no flag with a range matches"),
        (["--", "no-such-program"], NO_ANSWER, "cannot run no-such-program"),
        (["--timeout", "1", "--", "sleep", "100"], NO_ANSWER, "still running after 1 s"),
        (["--", *stand_in(f"{REFUSE_OUTSIDE} *) exit 4 ;;")], WHOLE, "ends with exit status 4"),
        (["--jobs", "0", "--", "java"], USAGE, "from 1 up"),
        ([], USAGE, "needs -- COMMAND"),
    ],
)
def test_messages(jvmscope, place, arguments, status, words):
    assert words in jvmscope.run("sweep", *arguments, expect=status, **place).stderr


@pytest.mark.skipif(not UBSAN_JAVA, reason=NO_UBSAN_JAVA)
def test_the_divisions_in_hotspots_compilation_policy(jvmscope, place):
    arguments = (*FEEDBACK, "--match", "TieredRate*", "--", UBSAN_JAVA, "-version")
    scale, rate = jvmscope.json("sweep", *arguments, expect=NO_ANSWER, **place)["findings"]
    named = [[f"{v['flag']}={v['value']}" for v in finding["values"]] for finding in (scale, rate)]
    assert named == [["Tier3LoadFeedback=0", "Tier4LoadFeedback=0"], ["TieredRateUpdateMinTime=0"]]
    assert scale["command"] == f"{UBSAN_JAVA} -XX:Tier3LoadFeedback=0 -version"
    assert "CompilationPolicy::threshold_scale" in scale["text"]
