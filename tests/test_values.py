"""Seeded random arguments of every type, compared with what the program says that it passed."""

import re
import struct

import pytest

from support.jdks import COLLECTORS, MODES
from support.params import collector_params
from support.product import PARTIAL, WHOLE, frame_named, locals_of, thread_named
from support.truth import assert_matches_own_trace

SEED = 20240229
THREADS = 24
NAMES = ["z", "b", "c", "s", "i", "j", "f", "d"]
NAMES += ["text", "box", "constant", "array", "object", "nothing"]
SLOTS = [0, 1, 2, 3, 4, 5, 7, 8, 10, 11, 12, 13, 14, 15]
HOTSPOT_TIERS = {"interpreted": None, "baseline": "C1", "optimized": "C2"}
FIRST_WITH_SHORTEST_FLOATS = 19
ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r"}


def utf16(text):
    return text.encode("utf-16-le", "surrogatepass")


def unquote(literal, quote):
    """The text that a Java literal stands for."""
    assert literal[0] == literal[-1] == quote
    assert not re.search(r"[\x00-\x1f\x7f-\x9f]", literal)

    def unescape(match):
        return chr(int(match[2], 16)) if match[2] else ESCAPES.get(match[1], match[1])

    return re.sub(r"\\(u([0-9a-fA-F]{4})|.)", unescape, literal[1:-1])


def is_true_value(shown, fact, jdk):
    kind, _, text = fact.partition(":")
    if kind in ("String", "Character"):
        return utf16(unquote(shown, '"' if kind == "String" else "'")) == utf16(text)
    if kind == "object":
        return re.fullmatch(re.escape(text) + "@0x[0-9a-f]+", shown)
    if kind in ("Float", "Double") and jdk.version < FIRST_WITH_SHORTEST_FLOATS:
        code = "f" if kind == "Float" else "d"
        return struct.pack(code, float(shown)) == struct.pack(code, float(text))
    return shown == text


def check_frame(frame, thread, jvm, names):
    parameters = [local for local in frame["locals"] if local.get("parameter")]
    assert [(local["name"], local["slot"]) for local in parameters] == list(
        zip(names, SLOTS, strict=True)
    )
    # OpenJ9's compiler records no locations for most values. What is shown must still be true.
    all_kept = jvm.jdk.is_hotspot or frame["kind"] == "interpreted"
    for number, local in enumerate(parameters):
        fact = jvm.facts[f"{thread}.arg{number}"]
        context = f"{thread}, {frame['kind']} {frame['method']}: {local} should be {fact!a}"
        assert local["status"] == "live" or not all_kept, context
        if local["status"] in ("live", "entry"):
            assert is_true_value(local["value"], fact, jvm.jdk), context


def check_values(jvmscope, jvm, source, mode, names=NAMES):
    """Checks every worker, and returns the addresses of their `object` arguments."""
    target = jvm.target(source)
    # OpenJ9's own dumps lack the innermost native frames of all but one thread.
    expect = PARTIAL if source == "agent" else WHOLE
    stack = jvmscope.json("stack", target, "--locals", "--thread", "worker-*", expect=expect)
    addresses = []
    for name in (f"worker-{n}" for n in range(THREADS)):
        thread = thread_named(stack, name)
        assert_matches_own_trace(thread, jvm.facts, complete=expect == WHOLE)
        for method in ("Values.probe", "Values.relay"):
            frame = frame_named(thread, method)
            assert frame["kind"] == ("interpreted" if mode == "interpreted" else "compiled")
            assert not jvm.jdk.is_hotspot or frame.get("tier") == HOTSPOT_TIERS[mode]
            check_frame(frame, name, jvm, names)
        entry = frame_named(thread, "RandomCall.enter")
        assert entry["kind"] == "interpreted"
        check_frame(entry, name, jvm, names)
        addresses.append(locals_of(entry)[names[NAMES.index("object")]]["value"].split("@")[1])
    # In a live JVM, a concurrent collector may move the object between two commands.
    if source != "live":
        fields = jvmscope.json("print", target, addresses[0])["fields"]
        assert [(f["name"], f["value"]) for f in fields] == [("tag", jvm.facts["worker-0.tag"])]
    return addresses


def start(launch, jdk, mode, seed=SEED, **options):
    return launch(jdk, "Values", seed, THREADS, mode=mode, inline=False, **options)


def test_arguments_of_every_type(jvmscope, launch, jdk, mode, source):
    jvm = start(launch, jdk, mode, seed=SEED + jdk.version * 10 + MODES.index(mode))
    check_values(jvmscope, jvm, source, mode)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(10))
def test_more_seeds(jvmscope, launch, jdk, mode, seed):
    check_values(jvmscope, start(launch, jdk, mode, seed), "live", mode)


def test_parameters_are_numbered_without_a_variable_table(jvmscope, launch, jdk):
    jvm = start(launch, jdk, "optimized", debug=False)
    check_values(jvmscope, jvm, "live", "optimized", [f"arg{n}" for n in range(len(NAMES))])


@pytest.mark.jdks(vm="hotspot")
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param(["-XX:-UseCompressedOops"], id="wide-oops"),
        pytest.param(["-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"], id="all-wide"),
        pytest.param(["-XX:HeapBaseMinAddress=8g"], id="shifted-oops"),
        pytest.param(["-XX:HeapBaseMinAddress=80g", "-XX:ObjectAlignmentInBytes=16"], id="based"),
    ],
)
def test_pointer_encodings(jvmscope, launch, jdk, flags):
    check_values(jvmscope, start(launch, jdk, "optimized", flags=flags), "live", "optimized")


@pytest.mark.jdks(since=11, vm="hotspot")
def test_strings_that_are_never_compact(jvmscope, launch, jdk):
    jvm = start(launch, jdk, "interpreted", flags=["-XX:-CompactStrings"])
    check_values(jvmscope, jvm, "live", "interpreted")


def check_before_and_after_collection(jvmscope, jvm):
    before = check_values(jvmscope, jvm, "live", "optimized")
    for _ in range(2):
        jvm.ask("collect")
        after = check_values(jvmscope, jvm, "live", "optimized")
    assert after != before, "the collector moved nothing"
    check_values(jvmscope, jvm, "core", "optimized")


@pytest.mark.parametrize("jdk, flags", collector_params())
def test_collectors(jvmscope, launch, jdk, flags):
    check_before_and_after_collection(jvmscope, start(launch, jdk, "optimized", flags=flags))


@pytest.mark.jdks(since=25, vm="hotspot")
@pytest.mark.parametrize("collector", [name for name in COLLECTORS if name != "z"])
def test_compact_headers(jvmscope, launch, jdk, collector):
    flags = ["-XX:+UseCompactObjectHeaders", *jdk.collector(collector)]
    check_before_and_after_collection(jvmscope, start(launch, jdk, "optimized", flags=flags))


@pytest.mark.jdks("8", "25")
def test_gcore_core(jvmscope, launch, jdk):
    check_values(jvmscope, start(launch, jdk, "optimized"), "gcore", "optimized")


@pytest.mark.full
def test_gcore_core_in_every_mode(jvmscope, launch, jdk, mode):
    check_values(jvmscope, start(launch, jdk, mode), "gcore", mode)
