"""`why` on JVMs that died of a leak, and on healthy ones that hold as much."""

import pytest

from support import jdks
from support.findings import assert_healthy, first_problem, problems, target_of
from support.jvm import wait_for
from support.params import jdk_param

HOLDERS = {
    "cache": "held by static Leaks$Registry.CACHE",
    "thread-local": "held by the ThreadLocal static Leaks.BUFFERS, in 4 threads",
    "map": "static Leaks$Registry.MAP",
    "ordered": "static Leaks$Registry.ORDERED",
    "list": "static Leaks$Registry.LIST",
    "plugins": "held by static java.sql.DriverManager.registeredDrivers",
}
QUICK = {"8-cache", "17-thread-local", "17-plugins", "21-ordered", "25-map", "openj9-cache"}


def core_at_death(launch, jdk, kind, flags=()):
    if jdk.is_hotspot:
        flags = ["-Xmx32m", "-XX:+CrashOnOutOfMemoryError", "-XX:MaxMetaspaceSize=16m", *flags]
    else:
        event = "events=systhrow,filter=java/lang/OutOfMemoryError,range=1..1"
        dump = f"-Xdump:system:{event},request=exclusive+compact+prepwalk"
        flags = ["-Xmx16m" if kind == "plugins" else "-Xmx32m", "-Xdump:none", dump, *flags]
    jvm = launch(jdk, "Leaks", kind, 0.7, flags=flags)
    jvm.resume()
    if jdk.is_hotspot:
        return jvm.crash_core()
    wait_for(lambda: jvm.dumps("System"), "the dump")
    return jvm.dumps("System")[0]


def leak_params():
    for jdk in jdks.ALL:
        for kind in HOLDERS:
            yield jdk_param(
                jdk, kind, [], suffix=f"-{kind}", full=f"{jdk.name}-{kind}" not in QUICK
            )
        for name in jdks.COLLECTORS:
            if jdk.name in ("17", "25") and (flags := jdk.collector(name)):
                yield jdk_param(jdk, "cache", flags, suffix=f"-cache-{name}", full=True)


@pytest.mark.kernel_core
@pytest.mark.parametrize("jdk, kind, flags", list(leak_params()))
def test_why_names_the_holder_first(jvmscope, launch, jdk, kind, flags):
    core = core_at_death(launch, jdk, kind, flags)
    leak, *others = problems(jvmscope.json("why", core))
    is_of_loaders = kind == "plugins" and jdk.is_hotspot
    assert leak["id"] == ("class-loader-leak" if is_of_loaders else "heap-leak")
    assert HOLDERS[kind] in leak["summary"] and not leak["certain"]
    assert "java-out-of-memory" in [finding["id"] for finding in others]
    jvmscope.run(*leak["next"][0].split()[1:], expect=(0, 3))
    assert jvmscope.json("retained", core, expect=(0, 3))["findings"][0] == leak


@pytest.mark.kernel_core
@pytest.mark.jdks("17", "openj9")
def test_one_huge_array_is_no_leak(jvmscope, launch, jdk):
    core = core_at_death(launch, jdk, "huge")
    assert first_problem(jvmscope, core)["id"] == "java-out-of-memory"


def notes(answer):
    assert not problems(answer)
    return {finding["id"]: finding["summary"] for finding in answer["findings"]}


def test_large_cache_in_a_full_heap_is_a_note(jvmscope, launch):
    flags = ["-XX:+UseSerialGC", "-Xms64m", "-Xmn8m"]
    jvm = launch(jdks.DEBIAN, "Leaks", "cache", 0.85, flags=flags)
    assert HOLDERS["cache"] in notes(assert_healthy(jvmscope, jvm.pid))["heap-leak"]
    [area] = assert_healthy(jvmscope, target_of(jvmscope, jvm, "capture"))["not_checked"]
    assert area["area"] == "heap" and "--heap" in area["reason"]
    assert "heap-leak" in notes(assert_healthy(jvmscope, jvm.core()))


@pytest.mark.jdks("17", "openj9")
@pytest.mark.parametrize("kind, id_", [("cache", "heap-leak"), ("plugins", "class-loader-leak")])
def test_why_leaves_a_heap_with_room_alone(jvmscope, launch, jdk, kind, id_):
    jvm = launch(jdk, "Leaks", kind, 0.5)
    assert HOLDERS[kind] in notes(jvmscope.json("retained", jvm.pid))[id_]
    assert not jvmscope.json("why", jvm.pid)["findings"]
