"""What only two CPUs can show. The other tests run on AArch64 too: see support/jdk_choice.py."""

import re
import subprocess
import tarfile

import pytest

from support import guest, schema
from support.jdks import BY_NAME, DEBIAN
from support.paths import ROOT
from support.product import PARTIAL, frame_named

EMULATOR = ("qemu-aarch64", "-L", guest.SYSROOT)


def answer_of_arm64_build(*arguments):
    return schema.checked(
        arguments[0], subprocess.check_output([*EMULATOR, guest.PRODUCT, *arguments, "--json"])
    )


@pytest.mark.skipif(not guest.PRODUCT.exists(), reason="no arm64 build: run ./dev test")
def test_the_arm64_build_reads_an_x86_64_core(jvmscope, launch, tmp_path):
    core, capture = launch(DEBIAN, "Listed", mode="optimized").core(), tmp_path / "capture"
    jvmscope.run("capture", core, "-o", capture)
    pc = frame_named(jvmscope.thread(core, "worker"), "Listed.outer")["pc"]
    for target in core, capture:
        for command in ("stack", target, "--locals"), ("disasm", target, pc):
            assert answer_of_arm64_build(*command) == jvmscope.json(
                *command, times=True, native_values=True
            )
    assert answer_of_arm64_build("info", core)["cpu"] == "x86-64"


@pytest.mark.jdks("arm17", "arm21", "arm25")
def test_the_machines_are_what_they_are_taken_for(jvmscope, launch, jdk):
    """Or the other tests would pass without ever meeting a signature or a large page."""
    jvm = launch(jdk, "Listed", mode="optimized")
    pages = jvm.guest.shell("grep -m1 KernelPageSize /proc/self/smaps").stdout.split()[1]
    assert f"{pages}k" == jdk.machine.kernel
    core = jvm.core()
    assert jvmscope.json("info", core)["cpu"] == "AArch64"
    signed = set()
    for frame in jvmscope.thread(core, "worker")["frames"][1:]:
        whole = jvmscope.json("frame", core, "--thread", "worker", "--frame", frame["index"])
        saved = (slot for slot in whole["slots"] if slot.get("meaning") == "return address")
        signed |= {"method" in frame for slot in saved if int(slot["value"], 16) >> 48}
    assert signed == {"arm17": set(), "arm21": {False}, "arm25": {False, True}}[jdk.name]


@pytest.mark.jdks("arm17")
def test_a_call_through_a_trampoline_names_its_callee(jvmscope, launch, jdk):
    flags = ["-XX:ReservedCodeCacheSize=240m", "-XX:CompileCommand=dontinline,Listed::apart"]
    core = launch(jdk, "Listed", mode="optimized", flags=flags).core()
    frame = frame_named(jvmscope.thread(core, "worker"), "Listed.outer")
    code = jvmscope.json("disasm", core, frame["pc"])["code"]
    naming = [line["text"] for line in code if "Listed.apart() [C2]" in line.get("comment", "")]
    assert {text.split()[0] for text in naming} == {"bl", "ldr"}


@pytest.mark.jdks("arm17")
def test_without_the_disassembler_words_are_shown(jvmscope, launch, jdk, tmp_path):
    core = launch(jdk, "Sleeper").core()
    (tmp_path / "libcapstone.so.4").touch()
    options = {"env": {"LD_LIBRARY_PATH": str(tmp_path)}, "expect": PARTIAL}
    answer = jvmscope.json("disasm", core, "JVM_Halt", **options)
    assert "install it" in answer["warnings"][0]
    for line in answer["code"]:
        assert line["text"] == f".inst 0x{bytes.fromhex(line['bytes'])[::-1].hex()}"


@pytest.mark.full
def test_arm64_packages(launch, tmp_path):
    subprocess.run([ROOT / "dev", "package", "arm64"], check=True, capture_output=True)
    packages = guest.PRODUCT.parents[1] / "packages"
    (deb,), (tarball,) = packages.glob("*_arm64.deb"), packages.glob("*-aarch64.tar.gz")
    depends = subprocess.check_output(["dpkg-deb", "-f", deb, "Depends"], text=True)
    assert {"libc6", "libdw1", "libcapstone4"} <= set(re.findall(r"lib[\w.]+", depends))
    with tarfile.open(tarball) as archive:
        archive.extractall(tmp_path)
    (program,) = tmp_path.glob("*/bin/jvmscope")
    # A guest has none of the libraries that the tarball has to bring.
    jvm = launch(BY_NAME["arm17"], "Sleeper")
    result = jvm.guest.run([program, "disasm", jvm.pid, "JVM_Halt"])
    assert result.returncode == 0 and "stp x29, x30" in result.stdout, result.stderr
