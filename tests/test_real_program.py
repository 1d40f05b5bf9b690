"""A large program that is not ours, Apache Derby, against jstack or a javacore."""

from support import programs
from support.product import java_frames
from support.truth import parse_javacore, parse_jstack, position

DERBY = "/usr/share/java/derby.jar"
ATTEMPTS = 10


def positions(stack):
    return {t["tid"]: [position(frame) for frame in java_frames(t)] for t in stack["threads"]}


def with_frames(threads):
    return {tid: frames for tid, frames in threads.items() if frames}


def own_account(jvm):
    if jvm.jdk.is_hotspot:
        return with_frames(parse_jstack(jvm.tool("jstack")))
    return with_frames(parse_javacore(jvm.javacore()))


def test_every_threads_methods_and_lines_equal_the_jvms_own(jvmscope, launch, jdk):
    # OpenJ9's attach thread wakes whenever any JVM of the machine is attached to.
    flags = ["-Dcom.ibm.tools.attach.enable=no"]
    if not jdk.is_hotspot:  # on a busy machine, its JIT may not get to any method on these stacks
        flags.append("-Xjit:{Database.execute*}(count=0)")
    jvm = launch(jdk, "Database", class_path=f"{programs.classes('Database')}:{DERBY}", flags=flags)
    # Derby's housekeeping may not have gone to sleep yet: two equal dumps show that it has.
    before = None
    for _ in range(ATTEMPTS):
        jvm.wait_idle()
        expected = own_account(jvm)
        if expected == before:
            break
        before = expected
    assert sum("org.apache.derby" in frame for t in expected.values() for frame in t) > 100

    for source in ("live", "core"):
        jvm.wait_idle()
        stack = jvmscope.json("stack", jvm.target(source))
        assert with_frames(positions(stack)) == expected
        kinds = {frame["kind"] for thread in stack["threads"] for frame in java_frames(thread)}
        assert {"interpreted", "compiled", "native-method"} <= kinds
