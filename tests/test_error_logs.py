"""Error logs as targets. The truth is the core of the same crash, and what the test made happen."""

import gzip
import json
import lzma
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import programs
from support.findings import first_problem, problems
from support.jdks import DEBIAN
from support.product import NO_ANSWER, PARTIAL, WHOLE, frame_name, java_frames
from test_crash import FAULTING_LINE, FLAGS, usually_on

ANY = (WHOLE, PARTIAL)


def die(launch, jdk, how):
    jvm = launch(jdk, "Crasher", how, jni=["crasher"], flags=FLAGS, mode="interpreted")
    jvm.resume()
    return jvm.crash_core(), jvm.directory / f"hs_err_pid{jvm.pid}.log"


def log_of(directory, *arguments):
    """Of a JVM that fails as it starts."""
    options = "-XX:-CreateCoredumpOnCrash", f"-XX:ErrorFile={directory}/log"
    command = [DEBIAN.tool("java"), *options, *arguments]
    subprocess.run(command, cwd=directory, capture_output=True, check=False, timeout=120)
    return directory / "log"


@pytest.fixture(scope="module")
def fault(module_launch):
    return die(module_launch, DEBIAN, "fault")


@pytest.fixture(scope="module")
def no_memory(tmp_path_factory):
    if Path("/proc/sys/vm/overcommit_memory").read_text() == "1\n":
        pytest.skip("this kernel commits any amount of memory")
    flags = "-XX:+UseSerialGC", "-Xms3000g", "-Xmx3000g", "-version"
    return log_of(tmp_path_factory.mktemp("memory"), *flags)


def methods(crash):
    shown = (it for it in java_frames(crash["thread"]) if not it["hidden"])
    return [(frame_name(it), it["descriptor"], it["kind"], it.get("bci")) for it in shown]


@pytest.mark.kernel_core
@usually_on("8", "17", "25")
def test_a_log_says_what_its_core_does(jvmscope, launch, jdk):
    core, log = die(launch, jdk, "fault")
    ours, truth = jvmscope.json("crash", log, expect=ANY), jvmscope.json("crash", core)
    for key in "kind", "signal", "fault_address", "description":
        assert ours[key] == truth[key], key
    for key in "name", "tid", "java":
        assert ours["thread"][key] == truth["thread"][key], key
    first, true_first = ours["thread"]["frames"][0], truth["thread"]["frames"][0]
    for key in "pc", "sp", "function", "module", "module_offset":
        assert first[key] == true_first[key], key
    assert (first["function"], first["line"]) == ("store", FAULTING_LINE)
    assert methods(ours) == methods(truth)
    assert first.get("gap_follows") or frame_name(ours["thread"]["frames"][1]) == frame_name(
        truth["thread"]["frames"][1]
    )
    shared = ours["registers"].keys() & truth["registers"].keys()
    assert len(shared) > 15 and all(
        ours["registers"][it] == truth["registers"][it] for it in shared
    )
    (instruction,) = (it for it in truth["code"] if it.get("current"))
    assert all(ours["code"][0][key] == instruction[key] for key in ("address", "bytes", "text"))
    assert first_problem(jvmscope, log)["id"] == "crash" and "findings" not in ours

    info, true_info = jvmscope.json("info", log), jvmscope.json("info", core)
    for key in "pid", "cpu", "collector":
        assert info[key] == true_info[key], key
    assert "Crasher fault" in info["command_line"] and info["log"]
    stack = jvmscope.json("stack", log, expect=PARTIAL)
    assert stack["threads"][0]["frames"] == ours["thread"]["frames"]


@pytest.mark.kernel_core
@pytest.mark.parametrize(
    "how, cause, words",
    [
        ("heap", "java-out-of-memory", "Java heap space"),
        ("truncated", "mapped-file", "/shrinking\ntruncated, .* has 0 bytes"),
        ("overflow", "stack-overflow", "p[io]ng > p[io]ng > p[io]ng"),
    ],
)
@usually_on("17")
def test_causes(jvmscope, launch, jdk, how, cause, words):
    core, log = die(launch, jdk, how)
    for target in [core] if how == "overflow" else [core, log]:  # which leaves no room to log
        found = problems(jvmscope.json("why", target))
        if how == "heap" and target == core:  # where the holder comes first
            assert found.pop(0)["id"] == "heap-leak"
        finding = found[0]
        assert (finding["id"], finding["certain"]) == (cause, True)
        assert re.search(words, "\n".join([finding["summary"], *finding["evidence"]]))
        assert jvmscope.run("crash", target, expect=ANY).stdout.startswith(finding["summary"])


def test_a_compilers_method_and_the_option_that_excludes_it(jvmscope, tmp_path):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+AbortVMOnCompilationFailure", "-Xcomp"]
    flags += ["-XX:-TieredCompilation", "-XX:MaxNodeLimit=1000", "-XX:NodeLimitFudgeFactor=400"]
    finding = first_problem(jvmscope, log := log_of(tmp_path, *flags, "-version"))
    assert finding["id"] == "compiler-crash"
    method = finding["summary"].rpartition(" ")[2]
    assert re.search(rf"CompileTask:\n.* {re.escape(method)} ", log.read_text(errors="replace"))
    (tmp_path / "again").mkdir()
    again = log_of(
        tmp_path / "again", *flags, finding["evidence"][0].rpartition(" ")[2], "-version"
    )
    assert not again.exists() or first_problem(jvmscope, again)["summary"] != finding["summary"]


def test_more_than_ram_and_swap(jvmscope, no_memory):
    finding = first_problem(jvmscope, no_memory)
    assert (finding["id"], finding["certain"]) == ("native-out-of-memory", True)
    assert "RAM and swap" in finding["summary"]


NO_THREAD = {"Native memory allocation.*": "Cannot create GC thread. Out of system resources."}
ROOMY = {
    r"failed to map \d+": "failed to map 65536",
    r"MemAvailable: .*": "MemAvailable: 8000000 kB",
    r"physical \d+k": "physical 16000000k",
    r"CommitLimit: .*": "CommitLimit: 8000000 kB",
    r"Committed_AS: .*": "Committed_AS: 1000000 kB",
    r"container \(cgroup\) information:(\n.+)*": "",
}


def added(*lines):
    return {"vm_info: ": "\n".join(lines) + "\nvm_info: "}


@pytest.mark.parametrize(
    "edits, words, certain",
    [
        ({}, "no limit that was reached", False),
        ({r"Out of Memory Error \(.*?\)": "INVALID (0xe0000002) at pc=0x0"}, "no limit", False),
        ({" AS infinity": " AS 1000000k"}, "address space is limited", True),
        ({"Committed_AS: 1": "Committed_AS: 8"}, "overcommit_memory", False),
        ({"Committed_AS: 1": "Committed_AS: 18"}, "no limit that was reached", False),
        (NO_THREAD | {"Committed_AS: 1": "Committed_AS: 8"}, "overcommit_memory", False),
        ({"(?s)-  S Y S T E M.*(?=vm_info)": "\n"}, "lacks the system's figures", False),
        (
            {
                r"max_map_count.*(\n\d+)?": "max_map_count (): 9",
                **added("Total number of mappings: 9"),
            },
            "mappings",
            True,
        ),
        (
            added("memory_limit_in_bytes: 900 k", "memory_usage_in_bytes: 890 k"),
            "container's",
            False,
        ),
        (
            NO_THREAD | added("maximum number of tasks: 9", "current number of tasks: 9"),
            "no more threads",
            True,
        ),
        (
            NO_THREAD
            | added("maximum number of tasks: 90", "current number of tasks: 9")
            | {r"NPROC \S+": "NPROC 4096"},
            "may have",
            False,
        ),
    ],
)
def test_which_limit(jvmscope, no_memory, tmp_path, edits, words, certain):
    text = no_memory.read_text(errors="replace")
    for pattern, replacement in [*ROOMY.items(), *edits.items()]:
        text = re.sub(pattern, replacement, text)
    (tmp_path / "log").write_text(text)
    finding = first_problem(jvmscope, tmp_path / "log")
    assert words in finding["summary"] and finding["certain"] == certain


EXCERPT = """# A fatal error has been detected by the Java Runtime Environment:
#  SIGSEGV (0xb) at pc=0x0000000030000000, pid=7, tid=8
{thread}
siginfo: si_signo: 11 (SIGSEGV), si_code: 2 (SEGV_ACCERR), si_addr: 0x00007f0000fec000
Stack: [0x00007f0003000000,0x00007f0003100000],  sp={sp},  free space=1k
Native frames: (J=compiled Java code, j=interpreted, Vv=VM code, C=native code)
{frames}
"""
INSIDE, FAR_BELOW = "0x00007f00030f0000", "0x00007f0001000000"
IN_VM = "V  [libjvm.so+0x10]  inner()+0x1\nV  [libjvm.so+0x20]  {}()+0x1"
COMPILED = "J 7 C2 a.B.c()V (61 bytes) @ 0x0000000030000000 [0x0000000030000000+0x0]"


@pytest.mark.parametrize(
    "thread, sp, frames, cause",
    [
        (None, INSIDE, IN_VM.format("CompileBroker::invoke_compiler_on_method"), "compiler-crash"),
        (None, INSIDE, IN_VM.format("CompileBroker::compile_method"), "crash"),
        (None, INSIDE, IN_VM.format("GangWorker::loop"), "heap-corruption"),
        ("GCTaskThread", INSIDE, "C  0x0000000030000000", "heap-corruption"),
        ("WatcherThread", INSIDE, "C  0x0000000030000000", "crash"),
        ('JavaThread "GC watcher"', INSIDE, "C  0x0000000030000000", "crash"),
        ('JavaThread "main"', FAR_BELOW, COMPILED, "stack-overflow"),
        ('JavaThread "main"', INSIDE, COMPILED, "crash"),
        ('JavaThread "main"', FAR_BELOW, "C  [libfibers.so+0x10]  run+0x1", "crash"),
    ],
)
def test_causes_in_an_excerpt(jvmscope, tmp_path, thread, sp, frames, cause):
    line = f"Current thread (0x00007f0000000010):  {thread} [id=8]" if thread else ""
    (tmp_path / "log").write_text(EXCERPT.format(thread=line, sp=sp, frames=frames))
    assert jvmscope.json("why", tmp_path / "log", expect=ANY)["findings"][0]["id"] == cause


SECOND_SIGNAL = "#  SIGBUS (0x7) at pc=0x00007f0000000000, pid=7, tid=9\n"
SECOND_ERROR = "#  Internal Error (second.cpp:2), pid=7, tid=9\n#  fatal error: second\n"
FIRST_ERROR = EXCERPT.replace(
    "SIGSEGV (0xb) at pc=0x0000000030000000,", "Internal Error (first.cpp:1),"
)


@pytest.mark.parametrize("first", [EXCERPT, FIRST_ERROR], ids=["signal", "error"])
@pytest.mark.parametrize("second", [SECOND_SIGNAL, SECOND_ERROR], ids=["signal", "error"])
def test_a_restart_with_the_same_pid_is_another_log(jvmscope, tmp_path, first, second):
    first = first.format(thread="", sp=INSIDE, frames=COMPILED)
    (tmp_path / "one").write_text(first)
    (tmp_path / "two").write_text(first + second)
    one, two = (jvmscope.json("crash", tmp_path / it, expect=ANY) for it in ("one", "two"))
    assert any("more than one error log" in it for it in two.pop("warnings"))
    del one["warnings"]
    assert two == one


@pytest.mark.kernel_core
def test_a_header_that_is_repeated_in_part(jvmscope, fault, tmp_path):
    text = fault[1].read_text(errors="replace")
    (tmp_path / "log").write_text(text + "#  SIGSEGV (0xb) at pc=0x0000")
    assert jvmscope.json("crash", tmp_path / "log", expect=ANY) == jvmscope.json(
        "crash", fault[1], expect=ANY
    )


def test_a_scrap_is_called_one(jvmscope, tmp_path):
    (tmp_path / "log").write_text("uname:Linux 6.1.0 x86_64\nlibc:glibc 2.36\n")
    assert "scrap of an error log" in jvmscope.run("why", tmp_path / "log", expect=NO_ANSWER).stderr


def each_line(prefix):
    return lambda text: "".join(
        f"{prefix(number)}{line}".rstrip() + "\n" for number, line in enumerate(text.splitlines())
    ).encode()


PASTED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "title": lambda text: (
        f"It died again:\n```\nStarting...{text.lstrip('#').lstrip()}```".encode()
    ),
    "console-first": lambda text: (text.partition("-----")[0] + text).encode(),
    "quoted": each_line(lambda _: "> "),
    "indented": each_line(lambda _: "    "),
    "timestamps": each_line(lambda n: f"2027-01-02T10:00:{n % 60:02}.{n}Z "),
    "journal": each_line(lambda n: f"Jan {9 + n % 2:2} 10:00:00 host java[{n}]: "),
    "levels": each_line(lambda n: f"[{'WARNING' if n % 2 else 'INFO'}] "),
    "padded": lambda text: text.encode() + bytes(9999),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.kernel_core
@pytest.mark.parametrize("how", PASTED)
def test_as_people_paste_it(jvmscope, fault, tmp_path, how):
    log = fault[1]
    (tmp_path / "pasted").write_bytes(PASTED[how](log.read_text(errors="replace")))
    for command in "crash", "info":
        pasted = jvmscope.json(command, tmp_path / "pasted", expect=ANY)
        pasted.pop("compression", None)
        assert pasted == jvmscope.json(command, log, expect=ANY)


@pytest.mark.kernel_core
def test_cut_anywhere_it_says_nothing_false(jvmscope, fault, tmp_path):
    whole, text = jvmscope.json("crash", fault[1], expect=ANY), fault[1].read_bytes()
    halves = [text.index(it) + len(it) + 8 for it in (b"si_addr: 0x", b"Registers:\nRAX=0x")]
    for size in *range(60, text.index(b"Instructions:") + 1200, 211), *halves:
        (tmp_path / "cut").write_bytes(text[:size])
        result = jvmscope.run("crash", tmp_path / "cut", "--json", expect=(*ANY, NO_ANSWER))
        assert "cut short" in result.stderr
        cut = json.loads(result.stdout or "{}")
        assert all(cut[key] == whole[key] for key in ("signal", "fault_address") if key in cut)
        assert cut.get("registers", {}).items() <= whole["registers"].items()


@pytest.mark.kernel_core
def test_only_the_library_that_ran_adds_lines(jvmscope, fault, tmp_path):
    library = programs.jni_library("crasher")
    moved = fault[1].read_text(errors="replace").replace(str(library.parent), "/gone")
    (log := tmp_path / "log").write_text(moved)

    def first_frame(*options):
        return jvmscope.json("crash", log, *options, expect=ANY)["thread"]["frames"][0]

    assert "line" not in first_frame()
    shutil.copy(library, tmp_path)
    assert first_frame("--lib-path", tmp_path)["line"] == FAULTING_LINE
    shutil.copy(programs.jni_library("stuck"), tmp_path / library.name)
    assert "line" not in first_frame("--lib-path", tmp_path)


@pytest.mark.kernel_core
def test_many_are_grouped_and_a_bad_one_loses_only_itself(jvmscope, launch, fault, tmp_path):
    core, log = die(launch, DEBIAN, "divide")
    again, other = die(launch, DEBIAN, "divide")[1], fault[1]
    (junk := tmp_path / "junk").write_text("nothing")
    answer = jvmscope.json("why", other, junk, log, again, core, expect=PARTIAL)
    assert [it["targets"] for it in answer["groups"]] == [
        [str(log), str(again), str(core)],
        [str(other)],
    ]
    assert answer["groups"][0]["fingerprint"] == jvmscope.json("crash", core)["fingerprint"]
    assert len(answer["warnings"]) == 1 and str(junk) in answer["warnings"][0]
    assert jvmscope.run("why", log, again).stdout.startswith("2 targets with fingerprint ")
    assert not jvmscope.run("why", junk, junk, "--json", expect=NO_ANSWER).stdout


@pytest.mark.kernel_core
def test_what_a_log_cannot_answer(jvmscope, fault, tmp_path):
    log = fault[1]
    for command, *arguments in (
        *(["locks"], ["histo"], ["jit"], ["top"], ["stack", "--group"], ["stack", "--locals"]),
        *(["print", "a.b"], ["whatis", "0x1"], ["disasm", "0x1"], ["crash", "--locals"]),
        *(["capture", "-o", tmp_path / "out"], ["hprof", "-o", tmp_path / "out"]),
        ["frame", "--thread", "victim", "--frame", "0"],
        ["memory"],
    ):
        assert "error log" in jvmscope.run(command, log, *arguments, expect=NO_ANSWER).stderr
    assert not (tmp_path / "out").exists()
    assert "give the core" in jvmscope.run("info", log, "--properties", expect=NO_ANSWER).stderr
    assert "victim" in jvmscope.run("stack", log, "--thread", "nobody", expect=NO_ANSWER).stderr
    assert "Crasher.die" in jvmscope.run("stack", log, "--format", "jstack", expect=PARTIAL).stdout
    (tmp_path / "huge.gz").write_bytes(gzip.compress(log.read_bytes() + b"x\n" * (33 << 20), 1))
    assert "over 64 MB" in jvmscope.run("why", tmp_path / "huge.gz", expect=NO_ANSWER).stderr


def test_names_of_signals_and_registers_are_escaped(jvmscope, tmp_path):
    (log := tmp_path / "log").write_bytes(
        b"# A fatal error has been detected by the Java Runtime Environment:\n#\n"
        b"#  SIG\x1b[31mSEGV (0xb) at pc=0x00007f0000001000, pid=12, tid=13\n#\n"
        b"# Problematic frame:\n# C  [libx.so+0x1000]  f+0x1\n#\n\n"
        b"Registers:\n"
        b"R\x1bX=0x0000000000000001, R\xffX=0x0000000000000002, RCX=0x0000000000000003\n\nEND.\n"
    )
    text = jvmscope.run("crash", log, expect=ANY).stdout
    assert "SIG\\u001b[31mSEGV" in text and "  r\\u001bx 0x" in text and "  r\\xffx 0x" in text
    registers = jvmscope.json("crash", log, expect=ANY)["registers"]
    assert registers == {"r\x1bx": "0x1", "r\\xffx": "0x2", "rcx": "0x3"}
