"""Programs that are not ours: healthy ones get no problem, and a hung Tomcat gets its cause."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from support import programs, sampling
from support.findings import assert_healthy, first_problem, problems
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.paths import PROGRAMS
from support.product import NO_ANSWER, PARTIAL, WHOLE

MAVEN_REPOSITORY = Path("/usr/share/maven-repo")
JARS = ("tomcat10-embed-core", "tomcat10-annotations-api", "tomcat10-jdbc", "derby")
LIBRARIES = ":".join(f"/usr/share/java/{name}.jar" for name in JARS)


@pytest.fixture
def runs(full):
    """For each of four programs."""
    return 125 if full else 4


def serve(launch, jdk, load):
    source = PROGRAMS / "served" / "Served.java"
    classes = programs.built(
        "Served", lambda out: programs.javac([source], out, class_path=LIBRARIES)
    )
    return launch(jdk, "Served", load, flags=["-Xmx256m"], class_path=f"{classes}:{LIBRARIES}")


@pytest.mark.release
@pytest.mark.jdks("17", "25", "openj9")
def test_tomcat_with_an_exhausted_pool(jvmscope, launch, jdk):
    jvm = serve(launch, jdk, "exhausted")
    for source in "live", "core":
        target = jvm.target(source)
        finding = first_problem(jvmscope, target)
        assert (finding["id"], len(finding["threads"])) == ("contention", 190)
        why, groups = (
            jvmscope.run("why", target).stdout,
            jvmscope.run("stack", target, "--group").stdout,
        )
        assert (
            "190 threads wait in org.apache.tomcat.jdbc.pool.ConnectionPool.borrowConnection" in why
        )
        assert "Served.doGet" in why and "10 other workers" in why and why.count("\n") < 60
        assert groups.startswith("190 threads") and groups.count("\n") < 60, groups
        assert (
            groups.index("borrowConnection")
            < groups.index("10 threads")
            < groups.index("Served.callPartner")
        )


@pytest.mark.release
def test_tomcat_under_load(jvmscope, launch, runs):
    jvm = serve(launch, DEBIAN, 40)
    for _ in range(runs):
        if found := problems(jvmscope.json("why", jvm.pid, expect=(WHOLE, PARTIAL))):
            # On an overloaded machine the pool can really stand still, which the server then knows.
            wait_for(lambda: jvm.ask() or int(jvm.facts["longest gap"]) >= 500, f"a stall: {found}")
            assert {it["id"] for it in found} == {"contention"}
    before = int(jvm.facts["served"])
    wait_for(lambda: jvm.ask() or int(jvm.facts["served"]) > before, "more requests to be served")


@pytest.mark.release
def test_derby_under_load(jvmscope, launch, runs):
    class_path = f"{programs.classes('Database')}:{LIBRARIES}"
    jvm = launch(DEBIAN, "Database", "busy", flags=["-Xmx256m"], class_path=class_path)
    for _ in range(runs):
        assert_healthy(jvmscope, jvm.pid)


@pytest.mark.release
def test_javac(jvmscope, launch, runs):
    jvm = sampling.start_javac(launch, DEBIAN)
    for _ in range(runs):
        assert_healthy(jvmscope, jvm.pid)


def write_project(directory, modules=4, classes=150):
    """Debian's Maven has these plug-ins offline."""
    plugins = ""
    for name in "maven-compiler-plugin", "maven-resources-plugin":
        versions = (
            it.name for it in (MAVEN_REPOSITORY / "org/apache/maven/plugins" / name).iterdir()
        )
        newest = max(versions, key=lambda it: [*map(int, it.split("."))])
        plugins += f"<plugin><artifactId>{name}</artifactId><version>{newest}</version></plugin>"
    own = "<groupId>test</groupId><artifactId>all</artifactId><version>1</version>"
    start = "<project><modelVersion>4.0.0</modelVersion>"
    listed = "".join(f"<module>m{n}</module>" for n in range(modules))
    (directory / "pom.xml").write_text(
        f"{start}{own}<packaging>pom</packaging><modules>{listed}</modules>"
        f"<build><plugins>{plugins}</plugins></build></project>"
    )
    for n in range(modules):
        (sources := directory / f"m{n}/src/main/java").mkdir(parents=True)
        (directory / f"m{n}/pom.xml").write_text(
            f"{start}<parent>{own}</parent><artifactId>m{n}</artifactId></project>"
        )
        for i in range(classes):
            (sources / f"C{i}.java").write_text(
                f"class C{i} {{ Object f() {{ return new C{i // 2}(); }} }}"
            )
    subprocess.run(["cp", "-rs", MAVEN_REPOSITORY, directory / "repository"], check=True)


@pytest.mark.full
def test_maven(jvmscope, runs, tmp_path):
    write_project(tmp_path)
    command = ["mvn", "-q", "-o", "-T", "4", f"-Dmaven.repo.local={tmp_path}/repository", "compile"]
    env = os.environ | {"JAVA_HOME": str(DEBIAN.home)}
    while runs > 0:
        subprocess.run("rm -rf m*/target", shell=True, cwd=tmp_path, check=True)
        with subprocess.Popen(command, cwd=tmp_path, env=env) as maven:
            while maven.poll() is None:
                result = jvmscope.run(
                    "why", maven.pid, "--json", expect=(WHOLE, PARTIAL, NO_ANSWER)
                )
                if result.stdout:  # there is none before the JVM has started, or once it has ended
                    assert not problems(json.loads(result.stdout)), result.stdout
                    runs -= 1
                time.sleep(0.05)
        assert maven.returncode == 0 and (tmp_path / "m3/target/classes/C1.class").exists()
