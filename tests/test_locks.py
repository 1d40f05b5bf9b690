import pytest

from support import jdks
from support.locking import lock_params
from support.params import jdk_param
from support.product import PARTIAL, frame_named, thread_named

SYNC = "java.util.concurrent.locks.ReentrantLock$NonfairSync"
CYCLES = {"monitors": 2, "concurrent": 2, "mixed": 3, "reading": 2, "notified": 2, "signalled": 2}


def only_lock(answer, **wanted):
    (lock,) = (it for it in answer["locks"] if wanted.items() <= it.items())
    return lock


def frame_locks(stack, name):
    frames = thread_named(stack, name)["frames"]
    return [(lock["class"], lock["state"]) for frame in frames for lock in frame.get("locks", [])]


def check_calm_threads(jvmscope, target, answer):
    assert only_lock(answer, owner="holder", waiters=[])["class"] == "Locking$Held"
    contended = only_lock(answer, owner="holder", waiters=["blocked"], kind="monitor")
    assert contended["object"] == f"Locking$Contended@{contended['address']}"
    assert only_lock(answer, owner="holder", waiters=["parked"], kind="concurrent")["class"] == SYNC
    assert "owner" not in only_lock(answer, in_wait=["waiting"], waiters=[])
    assert only_lock(answer, in_wait=["nested"])["owner"] == "behind-nested"
    assert not any("latched" in lock["waiters"] for lock in answer["locks"])

    stack = jvmscope.json("stack", target, "--java-only")
    held = [("Locking$Contended", "locked"), *[("Locking$Held", "locked")] * 2]
    assert frame_locks(stack, "holder") == held
    assert frame_locks(stack, "blocked") == [("Locking$Contended", "blocked")]
    assert frame_locks(stack, "nested") == [
        ("Locking$Right", "waiting"),
        ("Locking$Left", "locked"),
    ]


def check_cycles(answer):
    expected = [[f"{name}-{i}" for i in range(size)] for name, size in CYCLES.items()]
    assert sorted(sorted(it["threads"]) for it in answer["deadlocks"]) == sorted(expected)
    for cycle in answer["deadlocks"]:
        holders = cycle["threads"][1:] + cycle["threads"][:1]
        for waiter, address, holder in zip(cycle["threads"], cycle["locks"], holders, strict=True):
            lock = only_lock(answer, address=address)
            assert waiter in lock["waiters"]
            assert holder in lock.get("readers", [lock.get("owner")])
    assert sorted(only_lock(answer, owner="monitors-0")["waiters"]) == ["bystander", "monitors-1"]
    assert only_lock(answer, waiters=["reading-1"])["readers"] == ["first-reader", "reading-0"]
    assert only_lock(answer, owner="mixed-2")["detail"] == "class Locking$Held"


def check_everything(jvmscope, target):
    answer = jvmscope.json("locks", target)
    assert answer["checked"]
    check_calm_threads(jvmscope, target, answer)
    check_cycles(answer)


@pytest.mark.parametrize(
    "jdk, mode, source",
    [
        jdk_param(jdk, mode, source, suffix=f"-{mode}-{source}", full=(mode, source) not in quick)
        for quick in [{("interpreted", "core"), ("optimized", "live")}]
        for jdk in jdks.ALL
        for mode in jdks.MODES
        for source in ("live", "core")
    ],
)
def test_owners_waiters_and_cycles(jvmscope, launch, jdk, mode, source):
    jvm = launch(jdk, "Locking", "calm", "deadlocks", mode=mode)
    jvm.wait_idle()
    check_everything(jvmscope, jvm.target(source))


@pytest.mark.parametrize("jdk, flags", lock_params())
def test_collectors_and_locking_modes(jvmscope, launch, jdk, flags):
    jvm = launch(jdk, "Locking", "calm", "deadlocks", mode="baseline", flags=flags)
    jvm.wait_idle()
    check_everything(jvmscope, jvm.pid)


def test_no_deadlock_and_an_owner_that_has_ended(jvmscope, launch):
    pid = launch(jdks.DEBIAN, "Locking", "calm", "abandoned").pid
    answer = jvmscope.json("locks", pid)
    assert answer["deadlocks"] == []
    assert only_lock(answer, waiters=["hopeful"], owner="ended")["owner_gone"]
    assert jvmscope.run("locks", pid).stdout.endswith("\nNo deadlock.\n")


def test_text_shows_the_cycle_and_its_stacks(jvmscope, launch):
    text = jvmscope.run("locks", launch(jdks.DEBIAN, "Locking", "deadlocks").pid).stdout
    assert '"monitors-0" waits for Locking$Right@0x' in text
    assert "- blocked: Locking$Right@0x" in text
    assert text.endswith(f"{len(CYCLES)} deadlocks found.\n")


def test_deadlock_is_not_denied_when_a_lock_names_no_owner(jvmscope, launch):
    pid = launch(jdks.DEBIAN, "Locking", "stamped").pid
    answer = jvmscope.json("locks", pid, expect=PARTIAL)
    assert not answer["checked"]
    assert only_lock(answer, waiters=["stamped"])["owner_unknown"]
    result = jvmscope.run("locks", pid, expect=PARTIAL)
    assert "No deadlock" not in result.stdout
    assert '"stamped" could not be checked' in result.stderr


@pytest.mark.jdks(vm="hotspot")
def test_compiled_synchronized_native_methods(jvmscope, launch, jdk):
    jvm = launch(jdk, "NativeLocks", mode="baseline", jni=["native_locks"])
    stack = jvmscope.json("stack", jvm.pid, "--java-only")
    wrapper = frame_named(thread_named(stack, "instance"), "NativeLocks.onInstance")
    assert jvmscope.json("whatis", jvm.pid, wrapper["pc"])["method"] == "onInstance"
    assert frame_locks(stack, "instance") == [("NativeLocks", "locked")]
    assert frame_locks(stack, "blocked") == [("NativeLocks", "blocked")]
    answer = jvmscope.json("locks", jvm.pid)
    assert only_lock(answer, owner="instance")["waiters"] == ["blocked"]
    assert only_lock(answer, owner="class")["detail"] == "class NativeLocks"
