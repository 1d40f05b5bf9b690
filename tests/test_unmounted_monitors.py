"""From Java 24, a virtual thread unmounts while it holds, enters or waits on a monitor."""

import pytest

from support.product import thread_named
from test_locks import frame_locks

pytestmark = pytest.mark.jdks(since=24)

# By class: the owner, those that are entering, and those in wait().
LOCKS = {
    "Unmounted$Held": ("holder", ["at-block", "at-method", "platform"], []),
    "[I": ("holder", ["at-array"], []),
    "Unmounted$Outer": ("waiting", [], []),
    "Unmounted$Awaited": (None, [], ["timed", "waiting"]),
    "Unmounted$Notified": ("notifier", ["notified"], []),
    "Unmounted$Left": ("left", ["right"], []),
    "Unmounted$Right": ("right", ["left"], []),
}
FRAME_LOCKS = {
    "holder": {"Unmounted$Held": "locked", "[I": "locked"},
    "at-block": {"Unmounted$Held": "blocked"},
    "at-method": {"Unmounted$Held": "blocked"},
    "at-array": {"[I": "blocked"},
    "waiting": {"Unmounted$Awaited": "waiting", "Unmounted$Outer": "locked"},
    "timed": {"Unmounted$Awaited": "waiting"},
    "notified": {"Unmounted$Notified": "blocked"},
    "freed": {},
    "left": {"Unmounted$Left": "locked", "Unmounted$Right": "blocked"},
}


@pytest.mark.parametrize("tier, kind", [("interpreted", "core"), ("optimized", "live")])
def test_held_entered_and_awaited(jvmscope, launch, jdk, tier, kind):
    jvm = launch(jdk, "Unmounted", mode=tier)
    jvm.wait_idle()
    target = jvm.target(kind)

    answer = jvmscope.json("locks", target)
    assert [sorted(it["threads"]) for it in answer["deadlocks"]] == [["left", "right"]]
    shown = {
        it["class"]: (it.get("owner"), sorted(it["waiters"]), sorted(it.get("in_wait", [])))
        for it in answer["locks"]
        if it["class"].startswith(("Unmounted", "[I"))
    }
    assert shown == LOCKS

    stack = jvmscope.json("stack", target, "--all", "--java-only")
    for name, locks in FRAME_LOCKS.items():
        assert "carrier" not in thread_named(stack, name)
        assert sorted(frame_locks(stack, name)) == sorted(locks.items()), name
