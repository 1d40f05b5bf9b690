"""Each limit of docs/limits.md: what is within it is read, and what is past it says so."""

import gzip
import struct

import pytest

from support import jdks
from support.params import jdk_param, jdk_params
from support.product import NO_ANSWER, PARTIAL

MILLION = 2**20
NOTE, LOAD = 4, 1
EMPTY_THREAD = struct.pack("<III8s", 5, 0, 1, b"CORE")


def core_with(segments, body=b""):
    """`segments` has the type and size of each. All of them start at the body."""
    header = struct.pack(
        "<16sHHIQQQIHHH6x", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, len(segments)
    )
    start = 64 + 56 * len(segments)
    rows = (
        struct.pack("<IIQQQQQQ", kind, 4, start, 0, 0, size, size, 4) for kind, size in segments
    )
    return b"".join((header, *rows, body))


def refusal(jvmscope, tmp_path, content):
    (tmp_path / "core").write_bytes(content)
    return jvmscope.run("stack", tmp_path / "core", expect=NO_ANSWER).stderr


@pytest.mark.parametrize("count", [MILLION, MILLION + 1])
def test_threads_in_a_core(jvmscope, tmp_path, count):
    notes = EMPTY_THREAD * count
    said = refusal(jvmscope, tmp_path, core_with([(NOTE, len(notes))], notes))
    assert (f"lists {count} threads, over the limit of {MILLION}" in said) == (count > MILLION)


def test_notes_that_are_listed_again_and_again(jvmscope, tmp_path):
    notes = struct.pack("<III8s", 5, 0, 6, b"CORE") * MILLION
    content = core_with([(NOTE, len(notes))] * 60_000, notes)
    assert "lists no threads" in refusal(jvmscope, tmp_path, content)


def test_unpacked_size(jvmscope, tmp_path):
    def packed(size):
        return gzip.compress(core_with([(LOAD, size)], bytes(16 * MILLION)), 1)

    assert "over the limit of 4 TB" in refusal(jvmscope, tmp_path, packed(5 * 2**40))
    assert "more than the core's headers describe" in refusal(jvmscope, tmp_path, packed(4096))


@pytest.mark.full
def test_many_threads(jvmscope, launch):
    count = 5000
    jvm = launch(jdks.DEBIAN, "Deep", count, 1, 0, flags=["-Xss160k"])
    assert jvmscope.run("stack", jvm.pid, "--java-only").stdout.count("Deep.descend") == count


@pytest.mark.jdks("8", "17", "openj9")
def test_threads_and_classes_of_the_jvm(jvmscope, launch, jdk):
    core = launch(jdk, "Deep", 20, 1, 0).core()
    for command, limit, word in (
        ("stack", "MAX_THREADS", "threads"),
        ("histo", "MAX_CLASSES", "classes"),
    ):
        within = jvmscope.json(command, core, env=jvmscope.with_limits(**{limit: 10_000}))
        assert within == jvmscope.json(command, core)
        past = jvmscope.json(command, core, env=jvmscope.with_limits(**{limit: 15}), expect=PARTIAL)
        assert word in past["warnings"][0]


@pytest.mark.jdks("21", "openj9")
def test_virtual_threads(jvmscope, launch, jdk):
    pid = launch(jdk, "Virtuals", mode="interpreted").pid
    env = jvmscope.with_limits(MAX_VIRTUAL_THREADS=3)
    past = jvmscope.json("stack", pid, "--all", env=env, expect=PARTIAL)
    assert past["warnings"] == ["only the first 3 virtual threads are read"]

    def unmounted(answer):
        return sum(thread["virtual"] and "carrier" not in thread for thread in answer["threads"])

    assert unmounted(past) <= 3 < unmounted(jvmscope.json("stack", pid, "--all"))


@pytest.mark.release
@pytest.mark.parametrize("jdk", [jdk_param(jdks.DEBIAN), jdk_param(jdks.OPENJ9, full=True)])
def test_frames(jvmscope, launch, jdk):
    flags = ["-Xss200m"] if jdk.is_hotspot else ["-Xss200m", "-Xiss200m", "-Xmcrs256m"]
    jvm = launch(jdk, "Deep", 1, MILLION + 100, 0, mode="interpreted", flags=flags)
    text = jvmscope.run("stack", jvm.pid, "--java-only", expect=PARTIAL).stdout
    assert MILLION - 100 < text.count("Deep.descend") <= MILLION
    assert f"more than {MILLION} frames" in text
    assert "Deep.main" in text


@pytest.fixture(scope="module", params=jdk_params("17"))
def huge(request, module_launch):
    return module_launch(request.param, "Huge").pid


def test_string_length(jvmscope, huge):
    whole = jvmscope.json("print", huge, "Huge.longest")
    assert (whole["value"], whole.get("truncated")) == (f'"{"x" * MILLION}"', None)
    cut = jvmscope.json("print", huge, "Huge.tooLong")
    assert (cut["value"], cut["length"]) == (f"{whole['value']}...", MILLION + 1)
    assert cut["truncated"]


def test_thread_name_length(jvmscope, huge):
    names = [thread["name"] for thread in jvmscope.json("stack", huge, "--java-only")["threads"]]
    assert f"{'x' * 4096}..." in names


def test_values_in_one_print(jvmscope, huge):
    text = jvmscope.run("print", huge, "Huge.numbers", "--limit", MILLION).stdout
    assert "[199999] = 0" in text
    assert "100000 more elements" in text
