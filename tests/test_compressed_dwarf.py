"""Lines from compressed DWARF, which is read a unit at a time and, in the C library, in part."""

import subprocess

import pytest

from support.jdks import DEBIAN
from support.paths import PROGRAMS

pytestmark = pytest.mark.kernel_core


def places(jvmscope, core):
    frames = jvmscope.json("crash", core)["thread"]["frames"][:2]
    return [(it["function"], it["file"], it["line"]) for it in frames]


@pytest.mark.parametrize("order", ["crasher clone filler", "filler clone filler crasher"])
def test_units_before_and_far_after_clone(jvmscope, launch, tmp_path, order):
    constants = ",".join(f"constant{n}" for n in range(60_000))
    (tmp_path / "filler.c").write_text(f"__attribute__((used)) static enum {{{constants}}} it;")
    (tmp_path / "clone.c").write_text("int clone(void) { return -1; }")
    (tmp_path / "crasher.c").symlink_to(PROGRAMS / "crasher.c")
    library, include = tmp_path / "libc.so.test", DEBIAN.home / "include"
    command = ["cc", "-shared", "-fPIC", "-O1", "-g", "-D_GNU_SOURCE", "-Wl,--build-id"]
    command += [f"-I{include}", f"-I{include}/linux", *(f"{it}.c" for it in order.split())]
    subprocess.run([*command, "-o", library], cwd=tmp_path, check=True)
    (tmp_path / "libcrasher.so").symlink_to(library)
    jvm = launch(DEBIAN, "Crasher", "fault", flags=[f"-Djava.library.path={tmp_path}"])
    jvm.resume()
    core = jvm.crash_core()

    uncompressed = places(jvmscope, core)
    assert [it[0] for it in uncompressed] == ["store", "Java_Crasher_writeTo"]
    size = library.stat().st_size
    subprocess.run(["objcopy", "--compress-debug-sections=zlib", library], check=True)
    assert library.stat().st_size < size / 2
    assert places(jvmscope, core) == uncompressed
