"""`stack --format jstack` against the JDK's own jstack."""

import re
from pathlib import Path

import pytest

from support import damage
from support.jdks import DEBIAN
from support.product import PARTIAL

HEADING = re.compile(
    r'"(.*)" #(\d+) (?:\[\d+\] )?(daemon )?prio=(\d+) os_prio=\d+ .*tid=0x[0-9a-f]{16} nid=(\w+) '
    r"(runnable|waiting on condition|waiting for monitor entry|in Object.wait\(\))"
    r" +\[0x[0-9a-f]{16}\]"
)


def threads_in(dump):
    """Without modules, the synchronizers, and the addresses in the names of lambdas' classes."""
    threads = {}
    for block in dump.partition("Found one Java-level")[0].split("\n\n"):
        heading, *lines = block.strip("\n").splitlines() or [""]
        if match := HEADING.fullmatch(heading):
            name, number, daemon, priority, tid, doing = match.groups()
            lines = [re.sub(r"\([\w.]+@[^/]*/", "(", line) for line in lines]
            lines = [re.sub(r"(\$\$Lambda[$\d]*)/\w+", r"\1", line) for line in lines]
            threads[name] = (number, daemon, priority, int(tid, 0), doing, lines)
    return threads


# JDK 11's jstack says "waiting to re-lock" of a thread that nobody has notified.
@pytest.mark.jdks("17", "21", "25")
def test_threads_read_as_in_jstack(jvmscope, launch, jdk):
    jvm = launch(jdk, "Locking", "calm", "deadlocks", mode="interpreted")
    jvm.wait_idle()
    theirs = threads_in(jvm.tool("jstack"))
    dump = jvmscope.run("stack", jvm.pid, "--format", "jstack").stdout
    assert re.match(
        r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\nFull thread dump OpenJDK 64-Bit Server VM \(", dump
    )
    ours = threads_in(dump)
    own = [name for name, (*_, lines) in theirs.items() if any("at Locking." in it for it in lines)]
    assert len(own) > 20
    # jstack still names the condition, where the thread has been signalled and wants the lock.
    assert "$ConditionObject)" in theirs["signalled-0"][-1].pop(2)
    assert "ReentrantLock$NonfairSync)" in ours["signalled-0"][-1].pop(2)
    for name in own:
        assert ours[name] == theirs[name]


def test_holders_of_concurrent_locks_are_named(jvmscope, launch):
    jvm = launch(DEBIAN, "Locking", "calm")
    jvm.wait_idle()
    dump = jvmscope.run("stack", jvm.pid, "--format", "jstack").stdout
    (wanted,) = re.findall(r'"parked" [^"]*- parking to wait for  (<0x\w+> \(a .*\))', dump)
    assert re.search(
        rf'"holder" [^"]*Locked ownable synchronizers:\n\t- {re.escape(wanted)}\n', dump
    )


def test_a_monitor_that_cannot_be_read_is_not_called_locked(jvmscope, launch):
    jvm = launch(DEBIAN, "Locking", "calm", mode="interpreted")
    jvm.wait_idle()
    core = Path(jvm.target("core"))
    whole = jvmscope.run("stack", core, "--format", "jstack").stdout
    wanted = re.search(r"- waiting to lock <(0x\w+)>", whole)[1]
    monitor = int.from_bytes(damage.read(core, int(wanted, 16), 8), "little") & ~3
    damage.overwrite(core, monitor, b"\x18" * 128)
    result = jvmscope.run("stack", core, "--format", "jstack", expect=PARTIAL)
    assert "may either hold it or wait for it" in result.stderr
    held = f"- locked <{wanted}>"
    assert result.stdout.count(held) <= whole.count(held)
