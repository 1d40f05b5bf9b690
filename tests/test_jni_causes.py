"""Crashes that come of a mistake with JNI. natives.c makes them."""

import pytest

from support.findings import first_problem
from support.jdks import ALL
from support.params import jdk_param
from support.product import PARTIAL, WHOLE
from test_native_values import start

pytestmark = pytest.mark.kernel_core

# By the number in natives.c: the finding, and what it must say.
MISTAKES = [
    ("jni-misuse", "a deleted global reference", "variable global"),
    ("jni-misuse", "a deleted local reference", "variable string"),
    ("jni-misuse", 'another thread, "main"', "AttachCurrentThread"),
    ("pending-exception", "java.lang.NoClassDefFoundError: no", "Java_Natives_misuse"),
    ("crash", "null pointer", "Java_Natives_misuse"),
    ("crash", "null pointer", "Java_Natives_misuse"),
]


def is_fatal(jdk, kind):
    """JDK 8 puts an object in a deleted reference. Others let any thread use this JNIEnv."""
    return jdk.is_hotspot and jdk.version >= 17 if kind == 2 else jdk.version > 8 or kind > 2


@pytest.mark.parametrize(
    "jdk, kind",
    [
        jdk_param(jdk, kind, suffix=f"-{kind}", full=jdk.name != "17")
        for jdk in ALL
        for kind in range(len(MISTAKES))
        if is_fatal(jdk, kind)
    ],
)
def test_a_mistake_is_named(jvmscope, launch, jdk, kind):
    jvm = start(
        launch, jdk, flags=[] if jdk.is_hotspot else ["-Xdump:java:none", "-Xdump:jit:none"]
    )
    jvm.resume(f"misuse {kind}")
    if jdk.is_hotspot:
        core = jvm.crash_core()
    else:
        jvm.read_to_end()
        (core,) = jvm.dumps("System")
    jvmscope.run("capture", core, "-o", jvm.directory / "capture", expect=(WHOLE, PARTIAL))
    name, summary, evidence = MISTAKES[kind]
    for target in core, jvm.directory / "capture":
        finding = first_problem(jvmscope, target)
        assert finding["id"] == name and summary in finding["summary"], finding
        assert any(evidence in it for it in finding["evidence"]), finding
