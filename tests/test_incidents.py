"""Incidents in programs that are not ours. A first command and its `next` line name each cause."""

import re
import shlex
import shutil

import pytest

from support import programs
from support.jdks import DEBIAN
from support.jvm import cpu_seconds, wait_for
from support.paths import PROGRAMS
from support.product import PARTIAL, WHOLE

pytestmark = pytest.mark.full

SERVED = PROGRAMS / "served"
TOMCAT = ("tomcat10-embed-core", "tomcat10-annotations-api", "tomcat10-dbcp")
DIES_WHEN_FULL = "-XX:+CrashOnOutOfMemoryError"
LOOKS = 20
ANY = (WHOLE, PARTIAL)  # a running JVM may be caught where something cannot be read


def jars(*names):
    return ":".join(f"/usr/share/java/{name}.jar" for name in names)


def compiled(name):
    sources, class_path = [SERVED / f"{name}.java"], jars(*TOMCAT, "lz4-java")
    return programs.built(name, lambda out: programs.javac(sources, out, class_path=class_path))


def stage(launch, incident, *libraries, flags=(), wait=True):
    class_path = f"{compiled('Incidents')}:{jars(*TOMCAT, *libraries)}"
    return launch(DEBIAN, "Incidents", incident, flags=flags, class_path=class_path, wait=wait)


def ask(jvmscope, *arguments):
    return jvmscope.run(*arguments, expect=ANY).stdout


def follow(jvmscope, answer):
    """Runs the first `next` line."""
    return ask(jvmscope, *shlex.split(re.search(r"^  next: jvmscope (.*)", answer, re.M)[1]))


def headline(answer):
    return answer.partition("\n")[0]


def test_exhausted_pool(jvmscope, launch):
    jvm = stage(launch, "pool", "derby")

    def all_wait():
        stacks = ask(jvmscope, "stack", jvm.pid)
        return stacks.count(".takeFirst(") == 32 and stacks.count(".waitForGrant(") == 8

    wait_for(all_wait, "every request to wait")
    why = ask(jvmscope, "why", jvm.pid)
    assert re.match(r"32 threads wait in \S+GenericObjectPool.borrowObject: .* exhausted", why), why
    assert re.search(r"8 other workers .*\n.* in org.apache.derby.\S+ActiveLock.waitForGrant", why)
    holder = follow(jvmscope, why)
    assert re.search(r"\.lockContainer\(.*DataSourceRealm.getPassword\(", holder, re.S), holder


@pytest.mark.kernel_core
def test_static_cache(jvmscope, launch):
    script, flags = SERVED / "pages.clj", ["-Xmx48m", DIES_WHEN_FULL]
    jvm = launch(
        DEBIAN, "clojure.main", script, flags=flags, class_path=jars("clojure"), wait=False
    )
    why = ask(jvmscope, "why", jvm.crash_core())
    holder = "static clojure.lang.Namespace.namespaces[shop.pages].mappings.value[render].root.mem"
    assert headline(why).startswith("Leak: ") and holder in headline(why), why
    assert "os::abort" not in why
    assert re.search(r"\n +root +clojure.core\$memoize\$", follow(jvmscope, why))


@pytest.fixture
def application(tmp_path):
    inside = tmp_path / "WEB-INF"
    shutil.copytree(compiled("Startup"), inside / "classes")
    (inside / "lib").mkdir()
    shutil.copy(jars("derby"), inside / "lib")
    (inside / "web.xml").write_text(
        '<web-app metadata-complete="true"><absolute-ordering/>'
        "<listener><listener-class>Startup</listener-class></listener></web-app>"
    )
    return [f"-Dapplication={tmp_path}", "-Xmx128m", "-XX:TieredStopAtLevel=1"]


def assert_timers_hold_derby(answer):
    held = r'class loaders with the same classes are held by paths such as thread "Timer-\d+" -> '
    assert re.search(held + "contextClassLoader", headline(answer)), answer
    assert " copies of org.apache.derby." in answer


@pytest.mark.kernel_core
def test_class_loader_leak(jvmscope, launch, application):
    jvm = stage(launch, "loaders", flags=[*application, "-XX:MaxMetaspaceSize=48m", DIES_WHEN_FULL])
    jvm.resume("30")
    why = ask(jvmscope, "why", jvm.crash_core())
    assert_timers_hold_derby(why)
    assert 'of thread "derby.rawStoreDaemon"' in follow(jvmscope, why)


def test_class_loader_leak_without_a_limit(jvmscope, launch, application):
    jvm = stage(launch, "loaders", flags=application)
    assert "Many copies" not in ask(jvmscope, "memory", jvm.pid)
    jvm.ask("11")
    memory = ask(jvmscope, "memory", jvm.pid)
    assert "Many copies" in headline(memory) and "12 copies of org.apache.derby." in memory, memory
    assert_timers_hold_derby(follow(jvmscope, memory))


def test_why_counts_the_copies_of_very_many_classes(jvmscope, launch):
    flags = ["-Xmx256m", "-XX:CompressedClassSpaceSize=1g"]
    why = ask(jvmscope, "why", stage(launch, "copies", flags=flags).pid)
    assert re.search(
        r"Note: Many copies: \d+ of the \d+ classes .*\n.* copies of org.apache.derby", why
    ), why


def test_native_leak(jvmscope, launch):
    jvm = stage(launch, "sqlite", "sqlite-jdbc")
    memory = follow(jvmscope, ask(jvmscope, "why", jvm.pid))
    assert "have no Java owner" in headline(memory), memory
    assert re.search(r"about \d+% of the blocks .* point into libsqlite3\.so", memory), memory


def test_spinning_thread(jvmscope, launch):
    jvm = stage(launch, "spin")
    workers = [
        it
        for it in jvmscope.json("stack", jvm.pid, expect=ANY)["threads"]
        if "-exec-" in it["name"]
    ]
    wait_for(lambda: any(cpu_seconds(it["tid"]) > 5 for it in workers), "a worker to spin")
    # Each look is one moment of the spin, and a few are in Tomcat's own CharSequence.
    looks = (ask(jvmscope, "why", jvm.pid) for _ in range(LOOKS))
    why = next((it for it in looks if re.search(r'" runs, in \S+RewriteRule.evaluate', it)), "")
    assert re.search(r'-exec-\d+" is running, and has had most', why), why
    assert "innermost method is java." in why and f"next: jvmscope top {jvm.pid}\n" in why
    chain = r"regex.Pattern.*RewriteRule.evaluate.*RewriteValve.invoke"
    assert any(re.search(chain, follow(jvmscope, why), re.S) for _ in range(LOOKS))
    top = ask(jvmscope, "top", jvm.pid, "--seconds", 1)
    assert re.search(r"regex.Pattern.*more \n +\S+RewriteRule.evaluate", top, re.S), top
    assert any(re.search(r"regex.Pattern@\w+ \(.+\)", follow(jvmscope, top)) for _ in range(LOOKS))


@pytest.mark.kernel_core
def test_jni_crash(jvmscope, launch):
    why = ask(jvmscope, "why", stage(launch, "overrun", "lz4-java", wait=False).crash_core())
    assert re.search(r"was in XXH32_update .*, under net.jpountz.xxhash.XXHashJNI", why), why
    assert why.startswith("The JVM crashed with SIGSEGV: ")
    assert "the call into that library came from Incidents.overrun (Incidents.java:" in why
    crash = follow(jvmscope, why)
    assert re.search(rf"StreamingXXHash32JNI.update.*\(length 16\).*len = {1 << 30}\n", crash, re.S)
