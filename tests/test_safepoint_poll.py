"""A frame that was stopped between calls has values only at a safepoint poll."""

import pytest

from support.jvm import wait_for
from support.product import PARTIAL, WHOLE, locals_of


@pytest.mark.jdks("8", "20", "23", "24", "25", "arm11", "arm17", "arm21")
def test_values_in_registers_at_a_safepoint_poll(jvmscope, launch, jdk):
    jvm = launch(jdk, "Polled", mode="optimized", flags=["-XX:+UseSerialGC"])
    values = {}

    def is_at_the_poll():
        stack = jvmscope.json("stack", jvm.pid, "--locals", expect=(WHOLE, PARTIAL))
        frames = [it for thread in stack["threads"] for it in thread["frames"]]
        for frame in (it for it in frames if it.get("method") == "spin"):
            if frame["kind"] == "compiled" and not frame["approximate"]:
                values.update(locals_of(frame))
        return values

    wait_for(is_at_the_poll, "the loop to be stopped at its poll")
    assert float(values["sum"]["value"]) == 0.5 + 2 * int(values["count"]["value"])
    assert values["step"]["value"] == "2.0"
    assert values["sum"]["location"].startswith(jdk.cpu.scratch[1].rstrip("0"))
