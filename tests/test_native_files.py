"""Finding, checking and doing without the files of a target's libraries."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import programs
from support.jdks import DEBIAN
from support.product import frame_name

pytestmark = pytest.mark.kernel_core

BUILD_IDS = ["-Wl,--build-id", "-Wl,--build-id=none"]


def build(build_id, level="-O1"):
    return programs.jni_library("crasher", (level, "-g", build_id))


def crash_in(launch, library, *more_flags):
    flags = [f"-Djava.library.path={library.parent}", "-XX:+UseSerialGC", *more_flags]
    jvm = launch(DEBIAN, "Crasher", "fault", flags=flags)
    jvm.resume()
    return jvm.crash_core()


def top_frames(jvmscope, core, *options):
    """The name and whether there is a line, for the library's two frames; and the warnings."""
    crash = jvmscope.json("crash", core, *options)
    frames = crash["thread"]["frames"]
    assert frame_name(frames[2]) == "Crasher.writeTo"
    return [(frame_name(frame), "line" in frame) for frame in frames[:2]], crash["warnings"]


WITH_DEBUG_DATA = [("store", True), ("Java_Crasher_writeTo", True)]
EXPORTS_ALONE = [("", False), ("Java_Crasher_writeTo", False)]


@pytest.mark.parametrize("build_id", BUILD_IDS)
def test_replaced_deleted_and_moved_library(jvmscope, launch, tmp_path, build_id):
    library = Path(shutil.copy(build(build_id), tmp_path))
    core = crash_in(launch, library)
    assert top_frames(jvmscope, core) == (WITH_DEBUG_DATA, [])

    shutil.copy(build(build_id, "-O0"), library)
    frames, (warning,) = top_frames(jvmscope, core)
    assert frames == EXPORTS_ALONE
    assert f"{library} is not the file" in warning
    assert top_frames(jvmscope, core, "--lib-path", build(build_id).parent) == (WITH_DEBUG_DATA, [])

    library.unlink()
    frames, (warning,) = top_frames(jvmscope, core)
    assert frames == EXPORTS_ALONE
    assert re.match(f"{library} was not found.*--lib-path.*--sysroot", warning)


@pytest.mark.parametrize("build_id", BUILD_IDS)
def test_separate_debug_file(jvmscope, launch, tmp_path, build_id):
    def extract(source, debug_file):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        command = ["objcopy", "--only-keep-debug", "--compress-debug-sections", source, debug_file]
        subprocess.run(command, check=True)

    library, linked = tmp_path / "libcrasher.so", tmp_path / ".debug/libcrasher.debug"
    extract(build(build_id), linked)
    strip = ["objcopy", "--strip-all", f"--add-gnu-debuglink={linked}", build(build_id), library]
    subprocess.run(strip, check=True)
    core = crash_in(launch, library)
    assert top_frames(jvmscope, core)[0] == WITH_DEBUG_DATA

    extract(build(build_id, "-O0"), linked)
    assert top_frames(jvmscope, core)[0] == EXPORTS_ALONE

    notes = subprocess.check_output(["readelf", "--notes", library], text=True)
    if found := re.search(r"Build ID: (..)(\w+)", notes):
        root = tmp_path / "root"
        extract(build(build_id), root / f"usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug")
        assert top_frames(jvmscope, core, "--sysroot", root)[0] == WITH_DEBUG_DATA


def move_program_headers(library):
    """As patchelf does: to the file's end, in a segment whose address is not its offset."""
    content, segment = bytearray(library.read_bytes()), struct.Struct("<IIQQQQQQ")
    (table,), (count,) = (
        struct.unpack_from("<Q", content, 32),
        struct.unpack_from("<H", content, 56),
    )
    headers = content[table : table + count * segment.size]
    end = max(address + size for _, _, _, address, _, _, size, _ in segment.iter_unpack(headers))
    address, size = (end + 4095 & -4096) + 4096, len(headers) + segment.size
    offset = len(content) + address + 2**20 & -4096
    headers += segment.pack(1, 6, offset, address, address, size, size, 4096)
    struct.pack_into("<Q", content, 32, offset)
    struct.pack_into("<H", content, 56, count + 1)
    library.write_bytes(content.ljust(offset, b"\0") + headers)


@pytest.mark.parametrize("dumped", "+-")
def test_library_whose_program_headers_were_moved(jvmscope, launch, tmp_path, dumped):
    library = Path(shutil.copy(build(BUILD_IDS[0]), tmp_path))
    move_program_headers(library)
    core = crash_in(
        launch, library, "-XX:+UnlockDiagnosticVMOptions", f"-XX:{dumped}DumpPrivateMappingsInCore"
    )
    assert top_frames(jvmscope, core) == (WITH_DEBUG_DATA, [])
    if dumped == "+":  # a capture takes no writable page from a file
        jvmscope.run("capture", core, "-o", tmp_path / "capture")
        library.unlink()
        assert top_frames(jvmscope, tmp_path / "capture") == (WITH_DEBUG_DATA, [])
