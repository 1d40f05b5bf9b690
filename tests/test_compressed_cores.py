"""Cores that arrive compressed or cut short."""

import fcntl
import os
import re
import resource
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from support import damage, namespaces, shipped
from support.jdks import DEBIAN
from support.params import jdk_params
from support.product import NO_ANSWER, PARTIAL, WHOLE, checks_of, thread_named

FORMATS = {"gzip": "-1", "zstd": "-1", "xz": "-0", "lz4": "-1"}
PAGE = 4096


def compress(program, source, output):
    with source.open("rb") as plain, output.open("wb") as packed:
        subprocess.run([program, FORMATS[program]], stdin=plain, stdout=packed, check=True)
    return output


def cut(source, size, output):
    subprocess.run(["cp", "--sparse=always", source, output], check=True)
    os.truncate(output, size)
    return output


@pytest.fixture(scope="module", params=jdk_params("17", "openj9"))
def jvm(request, module_launch):
    jvm = shipped.start(module_launch, request.param)
    jvm.gdb_core = jvm.gcore()
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x33")  # half the size
    jvm.core()
    return jvm


@pytest.fixture(scope="module")
def small(jvmscope, module_launch):
    """A JVM and a core of it that is quick to compress."""
    jvm = shipped.start(module_launch, DEBIAN)
    jvmscope.run("capture", jvm.pid, "-o", jvm.directory / "small")
    return jvm, jvm.directory / "small"


@pytest.fixture(scope="module")
def packed(jvm):
    return compress("zstd", jvm.core(), jvm.directory / "packed")


@pytest.fixture
def scratch(tmp_path):
    """The environment for a directory of temporary files, which must be left empty."""
    (tmp_path / "scratch").mkdir()
    yield {"TMPDIR": str(tmp_path / "scratch")}
    assert list((tmp_path / "scratch").iterdir()) == []
    shutil.rmtree(tmp_path)


def test_every_command(jvmscope, jvm, packed, scratch):
    worker = shipped.check_commands(jvmscope, jvm, packed, env=scratch)
    assert worker == jvmscope.thread(jvm.core(), "worker")
    assert jvmscope.json("crash", packed, env=scratch) == jvmscope.json("crash", jvm.core())


@pytest.mark.parametrize("program", FORMATS)
def test_format_is_told_by_content(jvmscope, small, program, tmp_path, scratch):
    jvm, core = small
    packed = compress(program, core, tmp_path / "core.bz2")
    shipped.check_java(jvmscope.thread(packed, "worker", env=scratch), jvm)
    info = jvmscope.json("info", packed, env=scratch)
    assert (info["compression"], info["missing_bytes"], info["warnings"]) == (program, 0, [])
    shipped.check_java(jvmscope.thread(shutil.copy(core, tmp_path / "plain.gz"), "worker"), jvm)


@pytest.mark.full
@pytest.mark.parametrize("program", ["gzip", "xz", "lz4"])
def test_whole_core_in_each_format(jvmscope, jvm, program, tmp_path, scratch):
    packed = compress(program, jvm.core(), tmp_path / "core")
    shipped.check_java(jvmscope.thread(packed, "worker", env=scratch), jvm)


@pytest.mark.parametrize("program", FORMATS)
def test_several_members(jvmscope, small, program, tmp_path, scratch):
    jvm, core = small
    whole, joined = core.read_bytes(), b""
    for part in (whole[:100_001], whole[100_001:]):
        (tmp_path / "part").write_bytes(part)
        joined += compress(program, tmp_path / "part", tmp_path / "member").read_bytes()
    (tmp_path / "joined").write_bytes(joined)
    shipped.check_java(jvmscope.thread(tmp_path / "joined", "worker", env=scratch), jvm)


@pytest.mark.parametrize("program", FORMATS)
def test_damage_is_not_taken_for_truncation(jvmscope, small, program, tmp_path, scratch):
    packed = compress(program, small[1], tmp_path / "core")
    content = bytearray(packed.read_bytes())
    content[-6 if program == "gzip" else -2 if program != "xz" else len(content) // 2] ^= 1
    packed.write_bytes(content)
    error = jvmscope.run("stack", packed, env=scratch, expect=NO_ANSWER).stderr
    assert f"is a damaged {program} file" in error


def test_long_zstd_window_is_not_taken_for_damage(jvmscope, small, tmp_path, scratch):
    jvm, core = small
    packed, plain = tmp_path / "packed", tmp_path / "plain"
    packed.write_bytes(subprocess.check_output(["zstd", "--long=28"], input=core.read_bytes()))
    error = jvmscope.run("stack", packed, env=scratch, expect=NO_ANSWER).stderr
    assert "damaged" not in error
    remedy = re.search("`(.*)`", error)[1].split()
    plain.write_bytes(subprocess.check_output(remedy, input=packed.read_bytes()))
    shipped.check_java(jvmscope.thread(plain, "worker"), jvm)


@pytest.mark.parametrize("program", FORMATS)
def test_compressed_file_that_is_no_core(jvmscope, program, tmp_path, scratch):
    (tmp_path / "dump").write_bytes(b"JAVA PROFILE 1.0.2" + bytes(1000))
    packed = compress(program, tmp_path / "dump", tmp_path / "core")
    assert "a Java heap dump" in jvmscope.run("stack", packed, env=scratch, expect=NO_ANSWER).stderr
    os.truncate(packed, 12)
    assert "truncated" in jvmscope.run("stack", packed, env=scratch, expect=NO_ANSWER).stderr


@pytest.mark.parametrize(
    "segment_size, message",
    [(5 << 40, "over the limit of 4 TB"), (PAGE, "more than the core's headers describe")],
)
def test_endless_zeros_are_refused_early(jvmscope, small, tmp_path, scratch, segment_size, message):
    header = bytearray(small[1].read_bytes()[:64])
    struct.pack_into("<QQ", header, 32, len(header), 0)
    struct.pack_into("<HHH", header, 56, 1, 0, 0)
    header += struct.pack("<IIQQQQQQ", 1, 6, PAGE, PAGE, 0, segment_size, segment_size, PAGE)
    (tmp_path / "start").write_bytes(header)
    cut(tmp_path / "start", 1 << 26, tmp_path / "zeros")
    member = compress("zstd", tmp_path / "zeros", tmp_path / "bomb").read_bytes()
    (tmp_path / "bomb").write_bytes(member * 4096)
    assert message in jvmscope.run("stack", tmp_path / "bomb", env=scratch, expect=NO_ANSWER).stderr


def test_temporary_file_has_no_name_and_goes_with_a_kill(jvmscope, packed, scratch):
    """The command is kept alive by a pipe that is too small for its answer."""
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, PAGE)
    command = jvmscope.command("stack", packed, "--json")
    with subprocess.Popen(command, env=scratch, stdout=writing) as process:
        os.close(writing)
        assert os.read(reading, 1)
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        names = list(Path(scratch["TMPDIR"]).iterdir())
        process.kill()
    os.close(reading)
    assert re.search(rf"{scratch['TMPDIR']}/\S+ \(deleted\)", maps) and names == []


@namespaces.needed
def test_full_disk(jvmscope, jvm, packed, scratch):
    def with_room(size):
        return namespaces.after(f"mount -t tmpfs -o size={size} none {scratch['TMPDIR']}")

    error = jvmscope.run(
        "stack", packed, env=scratch, under=with_room("1m"), expect=NO_ANSWER
    ).stderr
    assert re.search(f"into {scratch['TMPDIR']}: No space left on device; set TMPDIR", error)

    # With room for just the pages that are not zero, reading the others must take none.
    with jvm.core().open("rb") as core:
        used = sum(PAGE for page in iter(lambda: core.read(PAGE), b"") if page != bytes(PAGE))
    assert used < jvm.core().stat().st_size * 0.9
    shipped.check_java(jvmscope.thread(packed, "worker", env=scratch, under=with_room(used)), jvm)


def test_limit_on_file_size(jvmscope, small, tmp_path, scratch):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (PAGE, PAGE))

    packed = compress("lz4", small[1], tmp_path / "core")
    result = jvmscope.run("stack", packed, env=scratch, preexec_fn=limit, expect=NO_ANSWER)
    assert "ulimit -f" in result.stderr


def missing_bytes(answer):
    return int(re.search(r"truncated: the last (\d+) of", answer["warnings"][0])[1])


@pytest.mark.kernel_core
def test_core_without_its_last_pages(jvmscope, jvm, tmp_path, scratch):
    size = jvm.core().stat().st_size
    core = cut(jvm.core(), size - 100_000, tmp_path / "core")
    shipped.check_commands(jvmscope, jvm, core, truncated=True)
    assert missing_bytes(jvmscope.json("stack", core, "--thread", "worker")) == 100_000
    assert jvmscope.json("info", core)["missing_bytes"] == 100_000
    assert "truncated by 100000 bytes" in checks_of(jvmscope, core)["core.whole"]["detail"]


@pytest.mark.kernel_core
def test_truncated_compressed_core(jvmscope, jvm, tmp_path, scratch):
    """It ends where a flush has made the amount that can be unpacked known."""
    packer = zlib.compressobj(1, wbits=31)
    with jvm.core().open("rb") as core, (tmp_path / "core").open("wb") as packed:
        for _ in range(jvm.core().stat().st_size // 2**16 - 1):
            packed.write(packer.compress(core.read(2**16)))
        packed.write(packer.flush(zlib.Z_SYNC_FLUSH))
        left = len(core.read())
    stack = jvmscope.json("stack", tmp_path / "core", "--thread", "worker", "--locals", env=scratch)
    shipped.check_java(thread_named(stack, "worker"), jvm)
    assert missing_bytes(stack) == left


@pytest.mark.kernel_core
@pytest.mark.parametrize("program", FORMATS)
def test_compressed_file_without_its_end(jvmscope, jvm, program, tmp_path, scratch):
    packed = compress(program, cut(jvm.core(), 2**23, tmp_path / "start"), tmp_path / "core")
    os.truncate(packed, packed.stat().st_size - 100)
    stack = jvmscope.json("stack", packed, env=scratch, expect=PARTIAL)
    whole = jvmscope.json("stack", jvm.core())
    assert {it["tid"] for it in stack["threads"]} == {it["tid"] for it in whole["threads"]}
    assert 0 < missing_bytes(stack) - (jvm.core().stat().st_size - 2**23) < 2**23


@pytest.mark.kernel_core
def test_core_that_has_lost_the_vm(jvmscope, jvm, tmp_path, scratch):
    """The threads, where each one stands, the signal and the list of files come first in a core."""
    core = cut(jvm.core(), 2**20, tmp_path / "core")
    stack = jvmscope.json("stack", core, expect=PARTIAL)
    assert missing_bytes(stack) == jvm.core().stat().st_size - 2**20
    assert "no Java frames" in stack["warnings"][1]

    def places(answer):
        keys = ("pc", "sp", "module", "module_offset")
        return {it["tid"]: [it["frames"][0][key] for key in keys] for it in answer["threads"]}

    assert places(stack) == places(jvmscope.json("stack", jvm.core()))
    assert not any(thread["complete"] for thread in stack["threads"])
    assert jvmscope.json("crash", core, expect=PARTIAL)["killed_by"] == "SIGABRT"
    info = jvmscope.json("info", core, expect=PARTIAL)
    assert str(shipped.library()) in [module["path"] for module in info["modules"]]
    assert "starting" not in info
    assert not jvmscope.json("locks", core, expect=PARTIAL)["checked"]
    for command, *operands in (
        ["print", "Shipped.LEDGER"],
        ["jit"],
        ["histo"],
        ["disasm", "Shipped.serve"],
    ):
        assert "truncated" in jvmscope.run(command, core, *operands, expect=NO_ANSWER).stderr
    assert not checks_of(jvmscope, core)["jvm"]["ok"]


def offset_in_core(core, address):
    headers = subprocess.check_output(["readelf", "-lW", core], text=True)
    return int(re.search(rf"LOAD +(0x\w+) 0x0*{int(address, 16):x} ", headers)[1], 16)


@pytest.mark.kernel_core
@pytest.mark.jdks("8", "17", "25")
def test_crash_in_a_core_that_has_lost_libc_and_libjvm(jvmscope, launch, jdk, tmp_path, scratch):
    jvm = shipped.start(launch, jdk, flags=["-Xss4m"])  # too large for a gap above libjvm
    jvm.resume("fault")
    core = jvm.crash_core()
    whole, stacks = jvmscope.json("crash", core), jvmscope.json("stack", core)
    (libjvm,) = [it for it in jvmscope.json("info", core)["modules"] if "libjvm" in it["path"]]
    os.truncate(core, offset_in_core(core, libjvm["start"]))

    crash = jvmscope.json("crash", core, expect=PARTIAL)
    assert (crash["signal"], crash["fault_address"]) == ("SIGSEGV", "0x1234")
    assert crash["thread"]["frames"][0]["pc"] == whole["thread"]["frames"][0]["pc"]
    tid = thread_named(stacks, "waiter")["tid"]
    (waiter,) = jvmscope.json("stack", core, "--thread", tid, expect=PARTIAL)["threads"]
    assert "monitorenter" in waiter["frames"][-1]["function"]
    truth = thread_named(stacks, "waiter")["frames"]
    assert waiter["frames"] == truth[: len(waiter["frames"])]
    assert re.search(r"libjvm.so, .*libc.so.6.* checked only by", crash["warnings"][1])

    # Another build, of the same size, whose code lies a little further on.
    other = Path(shutil.copy(libjvm["path"], tmp_path))
    headers = subprocess.check_output(["readelf", "-lW", other], text=True)
    code = re.search(r"LOAD +(0x\w+) +\w+ +\w+ +(0x\w+) +\w+ +R E", headers)
    start, end = int(code[1], 16) + PAGE, int(code[1], 16) + int(code[2], 16)
    content = bytearray(other.read_bytes())
    content[start + 16 : end] = content[start : end - 16]
    other.write_bytes(content)
    info = jvmscope.json("info", core, "--lib-path", tmp_path, expect=PARTIAL)
    assert [it["file"] for it in info["modules"] if "libjvm" in it["path"]] == [libjvm["path"]]


@pytest.mark.kernel_core
@pytest.mark.jdks("8")
def test_litter_on_a_stack_does_not_count_against_a_lost_library(jvmscope, launch, jdk):
    """This libjvm has its constants in the segment of its code."""
    jvm = shipped.start(launch, jdk, flags=["-Xss4m"])
    core = jvm.core()
    (libjvm,) = [it for it in jvmscope.json("info", core)["modules"] if "libjvm" in it["path"]]
    sections = subprocess.check_output(["readelf", "-SW", libjvm["path"]], text=True)

    def start_of(section):
        offset = re.search(rf" {re.escape(section)} +PROGBITS +(\w+)", sections)[1]
        return int(libjvm["start"], 16) + int(offset, 16)

    constants = [start_of(".rodata") + 2 + 8 * i for i in range(30)]
    overwritten = [(start_of(".text") + PAGE * i) & ~0xFF | 1 for i in range(1, 31)]
    for name, words in (("Finalizer", constants), ("Reference Handler", overwritten)):
        sp = int(jvmscope.thread(core, name)["frames"][0]["sp"], 16)
        damage.overwrite(core, sp, struct.pack(f"<{len(words)}Q", *words))
    os.truncate(core, offset_in_core(core, libjvm["start"]))

    info = jvmscope.json("info", core, expect=PARTIAL)
    assert [it.get("file") for it in info["modules"] if "libjvm" in it["path"]] == [libjvm["path"]]


@pytest.mark.kernel_core
def test_whole_stack_from_a_core_that_has_lost_libc(jvmscope, jvm, tmp_path, scratch):
    (libc,) = [it for it in jvmscope.json("info", jvm.core())["modules"] if "/libc." in it["path"]]
    core = cut(jvm.core(), offset_in_core(jvm.core(), libc["start"]), tmp_path / "core")
    worker = jvmscope.thread(core, "worker", expect=(WHOLE, PARTIAL))
    shipped.check_java(worker, jvm)
    assert worker["frames"][:2] == jvmscope.thread(jvm.core(), "worker")["frames"][:2]


def test_gcore_that_has_lost_its_notes(jvmscope, jvm, tmp_path, scratch):
    """gcore writes threads and paths last. The VM has its own list, and a library its name."""
    headers = subprocess.check_output(["readelf", "-lW", jvm.gdb_core], text=True)
    notes = int(re.search(r"NOTE +(0x\w+)", headers)[1], 16)
    if notes < jvm.gdb_core.stat().st_size / 2:
        pytest.skip("this gdb writes a core's notes first")
    core = cut(jvm.gdb_core, notes - PAGE, tmp_path / "core")
    stack = jvmscope.json("stack", core, "--locals", expect=PARTIAL)
    shipped.check_java(thread_named(stack, "worker"), jvm)
    assert missing_bytes(stack) > PAGE
    assert "list of threads" in stack["warnings"][1]
    assert (
        jvmscope.json("print", core, "Shipped.LEDGER.owner", expect=(WHOLE, PARTIAL))["value"]
        == '"Ada"'
    )

    os.truncate(core, 2**20)
    assert "is truncated by" in jvmscope.run("stack", core, expect=NO_ANSWER).stderr
