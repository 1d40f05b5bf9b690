"""What entry values must recover, and must not. test_generated.py looks for wrong ones."""

import pytest

from support.product import frame_name, frame_named, locals_of, thread_named


@pytest.mark.jdks(vm="hotspot")
@pytest.mark.parametrize("mode, inline", [("baseline", False), ("optimized", True)])
def test_dropped_parameters(jvmscope, launch, jdk, mode, inline):
    jvm = launch(jdk, "Dropped", mode=mode, inline=inline)
    stack = jvmscope.json("stack", jvm.target("core"), "--locals", "--java-only")

    def parameters(thread, method):
        frame = frame_named(thread_named(stack, thread), f"Dropped.{method}")
        assert frame["kind"] in ("compiled", "inlined")
        return [(local["status"], local.get("value")) for local in frame["locals"]]

    assert parameters("constants", "callee") == [("entry", v) for v in ("1", '"123"', "123", "1")]
    assert parameters("local", "sink") == [("entry", "21")]
    assert parameters("chain", "sink") == [("entry", "99")]
    chain = thread_named(stack, "chain")["frames"]
    kept = [locals_of(f)["kept"]["value"] for f in chain if frame_name(f) == "Dropped.recurse"]
    assert kept == ["99"] * 1001
    for thread in ("reassigned", "merged", "field", "reflection", "handle"):
        assert parameters(thread, "sink") == [("optimized-out", None)], thread
