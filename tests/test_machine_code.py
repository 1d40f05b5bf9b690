"""`frame` and `disasm`, held against the test program's source, javap and objdump."""

import re
import subprocess
from itertools import pairwise

import pytest

from support import programs
from support.jdks import DEBIAN
from support.params import jdk_params
from support.paths import PROGRAMS
from support.product import NO_ANSWER, USAGE, frame_named, locals_of

APART = [f"-XX:CompileCommand=dontinline,Listed::{name}" for name in ("apart", "outer")]


@pytest.fixture(scope="module", params=jdk_params(vm="hotspot"))
def jvm(request, module_launch):
    return module_launch(request.param, "Listed", mode="optimized", flags=APART)


@pytest.fixture
def core(jvm):
    return jvm.target("core")


@pytest.fixture
def cpu(jvm):
    return jvm.jdk.cpu


def line_of(text):
    lines = (PROGRAMS / "Listed.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.strip() == text)


def whole_frame(jvmscope, target, frame, *options):
    return jvmscope.json("frame", target, "--thread", "worker", "--frame", frame["index"], *options)


def current(code):
    (instruction,) = (instruction for instruction in code if instruction["current"])
    return instruction


def before_current(code):
    return code[code.index(current(code)) - 1]


def assert_objdump_agrees(code, cpu, tmp_path):
    (tmp_path / "code").write_bytes(b"".join(bytes.fromhex(line["bytes"]) for line in code))
    command = [*cpu.objdump, "-D", "-z", "-w", "-b", "binary"]
    command += [f"--adjust-vma={code[0]['address']}", tmp_path / "code"]
    theirs = re.findall(r"^ *([0-9a-f]+):\t", subprocess.check_output(command, text=True), re.M)
    assert [line["address"] for line in code] == [f"0x{address}" for address in theirs]


def test_compiled_method_is_annotated(jvmscope, core, cpu, tmp_path):
    frame = frame_named(jvmscope.thread(core, "worker"), "Listed.outer")
    answer = jvmscope.json("disasm", core, frame["pc"])
    (listing,), code = answer["listings"], answer["code"]
    assert (listing["method"], listing["tier"]) == ("outer", "C2")
    assert current(code)["address"] == frame["pc"]
    assert_objdump_agrees(code[: code.index(current(code)) + 1], cpu, tmp_path)
    for one, following in pairwise(code):
        assert int(one["address"], 16) + len(one["bytes"]) // 2 == int(following["address"], 16)

    call = before_current(code)
    assert re.fullmatch(cpu.call, call["text"])
    assert "Listed.apart() [C2]" in call["comment"]
    assert [(p["method"], p["file"], p["line"]) for p in call["positions"]] == [
        ("inner", "Listed.java", line_of("apart();")),
        ("outer", "Listed.java", line_of("inner();")),
    ]
    comments = "\n".join(line.get("comment", "") for line in code)
    assert '"embedded"' in comments and "(class Listed)" in comments
    naming = [line["text"] for line in code if "class Listed$Made" in line.get("comment", "")]
    assert any(re.fullmatch(cpu.short_constant, text) for text in naming)

    places = [parameter["location"] for parameter in listing["parameters"]]
    assert places == [cpu.java_parameters[0], cpu.scratch[1], *cpu.java_parameters[1:]]
    (entry,) = (line for line in code if line["address"] == listing["entry"])
    assert entry["comment"].startswith(f"first in {places[0]}, second in {places[1]}")

    by_name = jvmscope.json("disasm", core, "Listed.outer")
    assert listing["entry"] in [version["entry"] for version in by_name["listings"]]


def test_compiled_frame(jvmscope, core, cpu):
    thread = jvmscope.thread(core, "worker")
    frame = frame_named(thread, "Listed.outer")
    answer = whole_frame(jvmscope, core, frame)
    assert answer["frame"] == frame
    registers = answer["registers"]
    assert (registers[cpu.pc], registers[cpu.sp]) == (frame["pc"], frame["sp"])
    assert not set(cpu.scratch) & set(registers)
    assert current(answer["code"])["address"] == frame["pc"]
    assert re.fullmatch(cpu.call, before_current(answer["code"])["text"])
    assert current(answer["bytecode"])["text"] == "invokestatic Listed.inner:()V"

    words = {slot["address"]: slot["value"] for slot in answer["slots"]} | registers
    assert words[locals_of(frame)["last"]["location"]] == "0x1122334455667788"
    meanings = {slot["meaning"]: slot["value"] for slot in answer["slots"]}
    unsigned = int(meanings["return address"], 16) % 2**48
    assert hex(unsigned) == thread["frames"][frame["index"] + 1]["pc"]

    inlined = whole_frame(jvmscope, core, frame_named(thread, "Listed.inner"), "--context", 0)
    assert [line["address"] for line in inlined["code"]] == [frame["pc"]]
    assert f"parameter last of frame #{frame['index']}" in str(inlined)


def test_source_around_the_frame(jvmscope, core, tmp_path):
    frame = frame_named(jvmscope.thread(core, "worker"), "Listed.outer")
    path, line = PROGRAMS / "Listed.java", line_of("inner();")
    assert whole_frame(jvmscope, core, frame, "--source-path", PROGRAMS)["source"] == {
        "path": str(path),
        "line": line,
        "first_line": line - 3,
        "lines": path.read_text().splitlines()[line - 4 : line + 3],
    }

    copy = tmp_path / "Listed.java"
    copy.write_text("\n" * (line - 1) + "a" * 511 + "\n" + "b" * 512)
    lines = whole_frame(jvmscope, core, frame, "--source-path", tmp_path)["source"]["lines"]
    assert lines[-2:] == ["a" * 511, "b" * 508 + "..."]
    copy.write_text("\n" * (line - 1))
    assert "source" not in whole_frame(jvmscope, core, frame, "--source-path", tmp_path)
    copy.write_text("\n" * (line - 1) + "a\tb\x1b\r\n")
    options = ("--thread", "worker", "--frame", frame["index"], "--source-path", tmp_path)
    assert f"=> {line:5}  a       b\\u001b\n" in jvmscope.run("frame", core, *options).stdout
    copy.write_bytes(b"\r" * (line - 2) + b"\r\nhere\rafter")
    assert f"=> {line:5}  here\n" in jvmscope.run("frame", core, *options).stdout


def test_every_frame_decodes_up_to_its_call(jvmscope, core, cpu):
    frames = jvmscope.thread(core, "worker")["frames"]
    top = whole_frame(jvmscope, core, frames[0])
    assert set(cpu.scratch) <= set(top["registers"])
    # Linux on AArch64 steps back to a call that it is going to restart.
    assert cpu.system_call in (before_current(top["code"])["text"], current(top["code"])["text"])
    for frame in (frame for frame in frames[1:] if frame["kind"] == "native"):
        code = whole_frame(jvmscope, core, frame)["code"]
        assert re.fullmatch(cpu.call, before_current(code)["text"]), frame


def test_native_function(jvmscope, core, cpu, tmp_path):
    answer = jvmscope.json("disasm", core, "JNI_GetCreatedJavaVMs")
    assert answer["listings"][0]["module"] == "libjvm.so"
    assert_objdump_agrees(answer["code"], cpu, tmp_path)
    assert "ret" in [line["text"] for line in answer["code"]]


def test_interpreted_frame(jvmscope, launch, jdk):
    target = launch(jdk, "Listed", mode="interpreted").target("live")
    frame = frame_named(jvmscope.thread(target, "worker"), "Listed.outer")
    answer = whole_frame(jvmscope, target, frame)
    (slot,) = (slot for slot in answer["slots"] if "parameter last" in slot["meaning"])
    assert slot["value"] == "0x1122334455667788"
    assert current(answer["bytecode"])["bci"] == frame["bci"]
    refusal = jvmscope.run("disasm", target, "Listed.outer", expect=NO_ANSWER)
    assert "--bytecode" in refusal.stderr


def test_bytecode_is_what_javap_shows(jvmscope, launch, jdk):
    target = launch(jdk, "Listed", mode="interpreted").target("live")
    code = jvmscope.json("disasm", target, "Listed.varied", "--bytecode")["code"]
    javap = [DEBIAN.tool("javap"), "-c", "-p", "-cp", programs.classes("Listed"), "Listed"]
    text = subprocess.check_output(javap, text=True).split("varied(int);")[1].split("\n\n")[0]
    theirs = re.findall(r"^ +(\d+): ([a-z]\w+)", text.replace("iinc_w", "wide"), re.M)
    assert [(str(line["bci"]), line["text"].split()[0]) for line in code] == theirs

    lines = {line["text"]: line for line in code}
    assert set(lines) >= {
        'ldc "tab\\t"',
        "ldc 2.5",
        "ldc Listed",
        "ldc2_w 123456789012",
        "newarray long",
        "wide iinc 0, 1000",
        "instanceof java.lang.String",
        "multianewarray [[I, 2",
        "invokedynamic run:()Ljava/lang/Runnable;",
        "putstatic Listed.sink:Ljava/lang/Object;",
    }
    assert lines["ldc 2.5"]["positions"][0]["line"] == line_of("sink = 2.5f;")
    assert any(line.get("label", "").startswith("handler for ") for line in code)


def test_every_compiled_version(jvmscope, launch):
    flags = ["-Xbatch", "-XX:Tier4InvocationThreshold=2000", "-XX:CompileCommand=quiet", *APART]
    target = launch(DEBIAN, "Listed", flags=flags).target("live")
    answer = jvmscope.json("disasm", target, "Listed.outer")
    assert {listing["tier"][:2] for listing in answer["listings"]} == {"C1", "C2"}
    assert sum(listing["count"] for listing in answer["listings"]) == len(answer["code"])
    text = jvmscope.run("disasm", target, "Listed.outer").stdout
    assert "not entrant" in text and "first in rsi" in text


def test_overloads_and_refusals(jvmscope, launch):
    target = launch(DEBIAN, "Listed", mode="interpreted").target("live")
    for name, count in (("Listed.apart", 2), ("Listed.apart(I)V", 1), ("Listed.toString", 1)):
        assert len(jvmscope.json("disasm", target, name, "--bytecode")["listings"]) == count
    for arguments, code, message in (
        (["disasm", "Nowhere.method"], NO_ANSWER, "no class 'Nowhere'"),
        (["disasm", "Listed.nothing"], NO_ANSWER, "no method 'nothing'"),
        (["disasm", "no_such_symbol"], NO_ANSWER, "no native function"),
        (["disasm", "java.lang.Runnable.run"], NO_ANSWER, "abstract"),
        (["disasm", "java.lang.Object.notify", "--bytecode"], NO_ANSWER, "native"),
        (["disasm", "0x10"], NO_ANSWER, "no code at 0x10"),
        (["disasm", "0xzz"], USAGE, "hexadecimal"),
        (["frame", "--thread", "worker"], USAGE, "--frame"),
        (["frame", "--thread", "worker", "--frame", "999"], NO_ANSWER, "no frame 999"),
    ):
        result = jvmscope.run(arguments[0], target, *arguments[1:], expect=code)
        assert message in result.stderr


@pytest.mark.jdks(vm="openj9")
def test_openj9s_compiled_method_is_annotated(jvmscope, launch, jdk, tmp_path):
    pid = launch(jdk, "Listed", mode="optimized", inline=False).pid
    frame = frame_named(jvmscope.thread(pid, "worker"), "Listed.outer")
    answer = jvmscope.json("disasm", pid, frame["pc"])
    (listing,), code = answer["listings"], answer["code"]
    assert (frame["kind"], listing["method"], listing["tier"]) == ("compiled", "outer", "hot")
    assert_objdump_agrees(code[: code.index(current(code)) + 1], jdk.cpu, tmp_path)
    call = before_current(code)
    assert call["text"].startswith("call ")
    assert [(p["method"], p["line"]) for p in call["positions"]] == [("outer", line_of("inner();"))]
    places = [parameter["location"] for parameter in listing["parameters"]]
    assert places[:5] == ["rax", "xmm0", "rsi", "rdx", "rcx"]
    by_name = jvmscope.json("disasm", pid, "Listed.outer")["listings"]
    assert listing["entry"] in [version["entry"] for version in by_name]
    assert current(whole_frame(jvmscope, pid, frame)["code"])["address"] == frame["pc"]
