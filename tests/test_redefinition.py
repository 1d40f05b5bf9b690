"""An agent replaces a class while its old methods are on the stack."""

import pytest

from support import jdks, programs
from support.jvm import SOURCES
from support.params import jdk_param
from support.paths import PROGRAMS
from support.product import frame_named, locals_of, thread_named
from support.truth import assert_matches_own_trace

SUBJECT = "RedefinedSubject"
NUMBER = 1234  # Redefined.number
VERSIONS = 1000, 2000, 3000
QUICK = {("17", "optimized"), ("25", "interpreted"), ("openj9", "optimized")}


@pytest.fixture(scope="module")
def class_files(tmp_path_factory):
    """The later versions, and then one that the VM refuses because it has another superclass."""
    first = (PROGRAMS / f"{SUBJECT}.java").read_text()
    texts = [
        "\n" * (version // 100)
        + first.replace("1000", str(version)).replace(
            "String label", f"{'Harness.keep(0.5);' * (version // 1000)} String label"
        )
        for version in VERSIONS[1:]
    ]
    texts.append(first.replace(f"class {SUBJECT}", f"class {SUBJECT} extends Exception"))
    files = []
    for text in texts:
        directory = tmp_path_factory.mktemp("version")
        (directory / f"{SUBJECT}.java").write_text(text)
        programs.javac([directory / f"{SUBJECT}.java"], directory)
        files.append(directory / f"{SUBJECT}.class")
    return files


def assert_right_or_marked(frame, truth, all_known):
    shown = locals_of(frame)
    assert shown.keys() == truth.keys()
    known = {name: it["value"] for name, it in shown.items() if it["status"] in ("live", "entry")}
    assert known == {name: truth[name] for name in (truth if all_known else known)}, frame


def check_version(jvmscope, jvm, target, thread, version, all_known):
    assert_matches_own_trace(thread, jvm.facts)
    inner, outer = (frame_named(thread, f"{SUBJECT}.{name}") for name in ("inner", "outer"))
    assert_right_or_marked(inner, {f"n{version}": str(NUMBER + version)}, all_known)
    truth = {"n": str(NUMBER), "text": '"word"', f"label{version}": f'"version {version}"'}
    assert_right_or_marked(outer, truth, all_known)
    whole = jvmscope.json("frame", target, "--thread", thread["name"], "--frame", outer["index"])
    assert f"sipush {version}" in [line["text"] for line in whole["bytecode"]]


@pytest.mark.parametrize(
    "jdk, mode",
    [
        jdk_param(jdk, mode, suffix=f"-{mode}", full=(jdk.name, mode) not in QUICK)
        for jdk in jdks.ALL
        for mode in jdks.MODES
    ],
)
def test_each_frame_has_its_own_version(jvmscope, launch, jdk, mode, class_files):
    jvm = launch(jdk, "Redefined", *class_files, mode=mode, jni=["redefine"])
    assert [jvm.facts[f"error{i}"] == "0" for i in range(3)] == [True, True, False]
    for target in map(jvm.target, SOURCES):
        stack = jvmscope.json("stack", target, "--locals")
        for i, version in enumerate(VERSIONS):
            thread = thread_named(stack, f"v{i}")
            all_known = jdk.is_hotspot or mode == "interpreted"
            check_version(jvmscope, jvm, target, thread, version, all_known)

        count = jvmscope.json("print", target, f"{SUBJECT}.count")
        assert (count["value"], count["warnings"]) == ("77", [])
        current = jvmscope.run("disasm", target, f"{SUBJECT}.version", "--bytecode").stdout
        assert current.count("sipush") == current.count("sipush 3000") == 1

        # Moving a frame to the interpreter does not restore the values that the compiler dropped.
        frame = frame_named(thread_named(stack, "resumed"), "Redefined.goOn")
        assert frame["kind"] == "interpreted" or (jdk.name, mode) == ("openj9", "baseline")
        truth = {"deadNumber": str(NUMBER + 1), "deadText": '"word"', "kept": str(NUMBER)}
        truth |= {"deadLocal": str(3 * NUMBER + 3), "version": "3000"}
        assert_right_or_marked(frame, truth, False)
