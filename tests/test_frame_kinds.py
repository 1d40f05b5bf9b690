"""Inlined, OSR, deoptimized and hidden frames, and values that the compiler dropped."""

import re
from dataclasses import dataclass

import pytest

from support import jdks
from support.jvm import Jvm, Launcher
from support.params import jdk_param
from support.product import frame_name, frame_named, java_frames, locals_of, thread_named
from support.truth import assert_matches_own_trace

THREADS = ["inlined", "constants", "osr", "deoptimized", "dead", "scalar", "hidden"]
CASES = [(jdk, mode) for jdk in jdks.ALL if jdk.is_hotspot for mode in jdks.MODES]
NUMBER = 1234  # Frames.number

pytestmark = pytest.mark.parametrize(
    "jdk, mode", [jdk_param(jdk, mode, suffix=f"-{mode}") for jdk, mode in CASES]
)


@dataclass
class Scene:
    jvm: Jvm
    stack: dict

    def frame(self, thread, method):
        return frame_named(thread_named(self.stack, thread), f"Frames.{method}")


@pytest.fixture(scope="module")
def scenes():
    return {}


@pytest.fixture
def scene(jvmscope, scenes, jdk, mode):
    """One core's stacks, which all the tests of a JDK and mode share."""
    if (jdk, mode) not in scenes:
        with Launcher() as launch:
            jvm = launch(jdk, "Frames", mode=mode, flags=["-XX:+PrintCompilation"])
            scenes[jdk, mode] = Scene(jvm, jvmscope.json("stack", jvm.core(), "--locals"))
    return scenes[jdk, mode]


def live_values(frame):
    return {local["name"]: local["value"] for local in frame["locals"] if local["status"] == "live"}


def assert_runs_in(frame, mode):
    if mode == "interpreted":
        assert frame["kind"] == "interpreted"
    else:
        assert frame["kind"] in ("compiled", "inlined")
        assert frame["tier"] == {"baseline": "C1", "optimized": "C2"}[mode]


def test_methods_and_lines_are_those_of_javas_own_traces(scene):
    for name in THREADS:
        thread = thread_named(scene.stack, name)
        assert_matches_own_trace(thread, scene.jvm.facts)
        assert thread["state"] == "TIMED_WAITING"
        assert not any(frame["approximate"] for frame in java_frames(thread))
        assert [frame["index"] for frame in thread["frames"]] == list(range(len(thread["frames"])))


def test_inlined_frames_have_their_own_values(scene, mode):
    outer, middle, inner = (scene.frame("inlined", name) for name in ("outer", "middle", "inner"))
    assert_runs_in(outer, mode)
    if mode != "interpreted":
        assert inner["kind"] == middle["kind"] == "inlined"
        assert inner["pc"] == middle["pc"] == outer["pc"]
    assert live_values(outer) == {"a": str(NUMBER)}
    assert live_values(middle) == {"b": str(NUMBER + 1)}
    assert live_values(inner) == {"c": str(NUMBER + 2)}


def test_constants(scene, mode):
    frame = scene.frame("constants", "constants")
    assert_runs_in(frame, mode)
    assert live_values(frame) == {
        "i": "-7",
        "j": str(0x1234_5678_9ABC_DEF0),
        "f": "-1.5",
        "d": "6.02E23",
        "text": '"literal"',
        "nothing": "null",
    }


def test_on_stack_replacement(scene, mode):
    frame = scene.frame("osr", "loop")
    assert_runs_in(frame, mode)
    assert live_values(frame)["sum"] == str(sum(range(200_001)))
    assert live_values(frame)["left"] == "0"


def test_deoptimized_frame(scene, mode):
    frame = scene.frame("deoptimized", "speculate")
    assert_runs_in(frame, mode)
    if mode != "interpreted":
        log = "\n".join(scene.jvm.output)
        assert re.search(r"Frames::speculate .*made not entrant", log)
    assert live_values(frame) == {"n": str(NUMBER), "text": '"word"', "sides": "3"}


def test_values_that_the_compiler_dropped_are_never_live(scene, mode):
    frame = scene.frame("dead", "forget")
    assert_runs_in(frame, mode)
    truth = {"deadNumber": str(NUMBER + 1), "deadText": '"word"', "deadLocal": str(3 * NUMBER + 3)}
    if mode == "interpreted":
        # The interpreter drops nothing, and a collection updates even unused slots.
        assert live_values(frame) == {"kept": str(NUMBER), **truth}
        return
    assert live_values(frame) == {"kept": str(NUMBER)}
    for name, value in truth.items():
        local = locals_of(frame)[name]
        assert local["status"] in ("entry", "stale", "optimized-out")
        assert local["status"] != "entry" or local["value"] == value
        assert local["status"] != "optimized-out" or "value" not in local


def test_scalar_replaced_object_is_never_live(scene, mode):
    point = locals_of(scene.frame("scalar", "dissolve"))["point"]
    if mode == "optimized":
        assert point["status"] == "optimized-out"
    else:
        assert point["status"] == "live"
        assert point["value"].startswith("Frames$Point@0x")


def test_lambda_and_method_handle_frames_are_shown_as_hidden(scene):
    frames = java_frames(thread_named(scene.stack, "hidden"))
    hidden = [frame_name(frame) for frame in frames if frame["hidden"]]
    assert any(name.startswith("Frames$$Lambda") for name in hidden)
    assert any(name.startswith("java.lang.invoke.") for name in hidden)
    lambdas = [frame for frame in frames if frame["class"].startswith("Frames$$Lambda")]
    assert all(locals_of(frame)["this"]["type"] == frame["class"] for frame in lambdas)


def test_native_method_sits_between_its_c_code_and_its_caller(scene):
    frames = thread_named(scene.stack, "inlined")["frames"]
    method = next(frame for frame in frames if "method" in frame)
    assert method["kind"] == "native-method"
    assert frame_name(method).startswith("java.lang.Thread.sleep")
    callee = frames[method["index"] - 1]
    assert callee["function"].startswith("JVM_Sleep")
    assert callee["module"].endswith("libjvm.so")
