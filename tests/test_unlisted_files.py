"""Cores that leave out the list of their files, or the pages of a class data archive."""

import mmap
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import jdks, programs
from support.jdks import DEBIAN
from support.params import jdk_param
from support.product import NO_ANSWER, PARTIAL, WHOLE, frame_named, locals_of

pytestmark = pytest.mark.kernel_core

FILE_NOTE = struct.pack("<I", 0x46494C45) + b"CORE\0"
LEAN = ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
LEAN += ["-XX:-DumpPrivateMappingsInCore"]
# A relocated archive is written to, and so is in the core whole.
LEAN += ["-XX:ArchiveRelocationMode=0"]


def usually_on(*usual, among=jdks.ALL):
    params = [jdk_param(jdk, full=not jdk.is_one_of(*usual)) for jdk in among]
    return pytest.mark.parametrize("jdk", params)


def drop_list(core):
    """Gives the note an unknown type. Returns whether there was one."""
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        headers, count = struct.unpack_from("<32xQ16xH", content)
        start, size = struct.unpack_from("<8xQ16xQ", content, headers)
        assert start == headers + 56 * count
        if (note := content.find(FILE_NOTE, start, start + size)) >= 0:
            content[note] = 0
        return note >= 0


def assert_readable(jvmscope, target, *options):
    worker = jvmscope.thread(target, "worker", *options)
    assert locals_of(frame_named(worker, "Sleeper.work"))["n"]["value"] == "42"
    assert frame_named(worker, "java.lang.Thread.run")["line"] > 0
    assert jvmscope.json("print", target, "Mapper.ARCHIVED", *options)["value"] == '"java.home"'


def answers(jvmscope, core):
    """The loader may know a library by the name of a link to it."""
    modules = [it for it in jvmscope.json("info", core)["modules"] if it["path"][0] == "/"]
    files = [(Path(it["file"]).resolve(), it["start"], it["end"]) for it in modules]
    threads = jvmscope.json("stack", core, "--locals")["threads"]
    for frame in (frame for thread in threads for frame in thread["frames"]):
        frame.pop("module", None)
    return files, threads, jvmscope.json("histo", core)["classes"]


def test_forty_thousand_mappings(jvmscope, launch, tmp_path):
    core = launch(DEBIAN, "Mapper", 40_000, mode="interpreted").core()
    if drop_list(core):
        pytest.skip("kernel.core_file_note_size_limit has room for 40,000 mappings")
    assert_readable(jvmscope, core)
    (warning,) = jvmscope.json("stack", core)["warnings"]
    assert "core_file_note_size_limit" in warning

    buffer = jvmscope.json("print", core, "Mapper.BUFFERS.elementData[20000].address")["value"]
    jvmscope.run("capture", core, "-o", capture := tmp_path / "capture")
    assert_readable(jvmscope, capture)
    for target, status in (core, WHOLE), (capture, PARTIAL):
        said = jvmscope.json("whatis", target, hex(int(buffer)), expect=status)["description"]
        assert "a mapped file or anonymous memory" in said


@usually_on("8", "25", "openj9")
def test_same_answers_without_the_list(jvmscope, launch, jdk):
    core = launch(jdk, "Mapper", 0, mode="interpreted").core()
    expected = answers(jvmscope, core)
    assert drop_list(core)
    assert_readable(jvmscope, core)
    assert answers(jvmscope, core) == expected


def test_library_that_was_loaded_by_a_relative_path(jvmscope, launch):
    library = programs.jni_library("nested")
    env = {"LD_PRELOAD": f"../{'../' * 20}{library}"}
    core = launch(DEBIAN, "Mapper", 0, env=env).core()
    assert drop_list(core)
    modules = jvmscope.json("info", core, "--lib-path", library.parent)["modules"]
    assert ("/?/libnested.so", str(library)) in [(it["path"], it.get("file")) for it in modules]


def archive_flags(path):
    return ["-XX:+UnlockDiagnosticVMOptions", f"-XX:SharedArchiveFile={path}", "-XX:+UseG1GC"]


def dump_archive(jdk, path, *flags):
    command = [jdk.tool("java"), *jdk.small_footprint(), *archive_flags(path), *flags]
    subprocess.run([*command, "-Xshare:dump"], check=True, stdout=subprocess.DEVNULL)


def assert_needs(jvmscope, core, archive):
    result = jvmscope.run("stack", core, "--locals", expect=(PARTIAL, NO_ANSWER))
    assert f"{archive} is not the file that the target had mapped" in result.stderr


@usually_on("8", "11", "25", among=[jdk for jdk in jdks.ALL if jdk.is_hotspot])
def test_archive_that_the_core_leaves_out(jvmscope, launch, jdk, tmp_path):
    dump_archive(jdk, archive := tmp_path / "classes")
    flags = [*LEAN, *archive_flags(archive), "-Xshare:on"]
    jvm = launch(jdk, "Mapper", 0, mode="interpreted", flags=flags)
    live = jvmscope.json("histo", jvm.pid)["classes"]
    core = jvm.core()
    assert_readable(jvmscope, core)
    assert jvmscope.json("histo", core)["classes"] == live
    jvmscope.run("capture", core, "-o", tmp_path / "capture")

    # Two dumps of the same classes differ in little more than their checksums.
    (kept := tmp_path / "kept").mkdir()
    shutil.move(archive, kept)
    other = bytearray((kept / archive.name).read_bytes())
    other[4] ^= 1
    archive.write_bytes(other)
    assert_readable(jvmscope, tmp_path / "capture")
    assert_needs(jvmscope, core, archive)
    assert_readable(jvmscope, core, "--lib-path", kept)

    assert drop_list(core)
    assert_needs(jvmscope, core, archive)
    worker = jvmscope.thread(core, "worker", "--lib-path", kept, "--java-only")
    assert locals_of(frame_named(worker, "Sleeper.work"))["n"]["value"] == "42"


@pytest.mark.jdks("17")
def test_dynamic_archive_that_the_core_leaves_out(jvmscope, launch, jdk, tmp_path):
    archive, jar = tmp_path / "dynamic.jsa", tmp_path / "mapper.jar"
    shutil.move(shutil.make_archive(jar, "zip", programs.classes("Mapper")), jar)
    options = {"mode": "interpreted", "class_path": jar}
    trainer = launch(jdk, "Mapper", 0, flags=[f"-XX:ArchiveClassesAtExit={archive}"], **options)
    trainer.resume()
    assert trainer.process.wait() == 0
    flags = [*LEAN, f"-XX:SharedArchiveFile={archive}", "-Xshare:on"]
    jvm = launch(jdk, "Mapper", 0, flags=flags, **options)
    assert str(archive) in Path(f"/proc/{jvm.pid}/maps").read_text()
    assert_readable(jvmscope, jvm.core())
    assert drop_list(jvm.core())
    assert_readable(jvmscope, jvm.core())
