"""OpenJ9 with its shared class cache, which holds classes, their debug tables and compiled code."""

import shutil

import pytest

from support import programs
from support.call_sites import CallSites
from support.product import java_frames
from support.sampling import sample_javac
from test_every_instruction import fault_of, step_through, top_of
from test_sampling import check
from test_values import check_values, start

pytestmark = pytest.mark.jdks(vm="openj9")


@pytest.fixture
def cache(tmp_path):
    directory = tmp_path / "cache"
    yield [f"-Xshareclasses:name=test,cacheDir={directory}", "-Xscmx64m"]
    shutil.rmtree(directory, ignore_errors=True)


def ahead_of_time(compiler):
    return compiler.replace("-Xjit:", "-Xaot:forceAoT,")


def start_from_the_cache(launch, jdk, mode, flags):
    """The first run compiles ahead of time, and the second loads that."""
    (compiler,) = jdk.execution(mode, "Values", inline=False)
    if mode != "interpreted":
        flags = [*flags, ahead_of_time(compiler), compiler + ",verbose={compileEnd},vlog=vlog"]
    start(launch, jdk, mode, flags=flags).process.kill()
    jvm = start(launch, jdk, mode, flags=flags)
    if mode != "interpreted":
        (log,) = jvm.directory.glob("vlog*")
        assert "(AOT load) Values.probe" in log.read_text()
    return jvm


@pytest.mark.kernel_core
@pytest.mark.parametrize("tier", ["baseline", pytest.param("interpreted", marks=pytest.mark.full)])
def test_values_and_lines(jvmscope, launch, jdk, tier, cache, tmp_path):
    jvm = start_from_the_cache(launch, jdk, tier, cache)
    check_values(jvmscope, jvm, "live", tier)
    jvmscope.run("capture", jvm.pid, "-o", tmp_path / "capture")
    core = jvm.core()
    shutil.rmtree(tmp_path / "cache")
    check_values(jvmscope, jvm, "core", tier)
    workers = ("--locals", "--java-only", "--thread", "worker-*")
    copied, original = (jvmscope.run("stack", it, *workers) for it in (tmp_path / "capture", core))
    assert copied.stdout == original.stdout


@pytest.mark.full
def test_samples_with_a_cold_cache_and_a_warm_one(jvmscope, jdk, cache):
    for _ in range(2):
        check(sample_javac(jvmscope, jdk, 500, cache), jdk)


@pytest.mark.full
def test_every_instruction_of_the_glue(jvmscope, launch, jdk, cache):
    """Code that was compiled ahead of time links its calls and fields as it runs."""
    (compiler,) = jdk.execution("baseline", "Tour", inline=False)
    compiler += ",exclude={Tour.slow*}"
    flags = [*cache, compiler, ahead_of_time(compiler)]
    stacks, places = step_through(jvmscope, launch, jdk, None, flags)
    complete = [stack for stack in stacks if "stopped_because" not in stack]
    classes = {frame["class"] for stack in complete for frame in java_frames(stack)}
    sites = CallSites(jdk, programs.classes("Tour"), classes)
    assert not [f"{top_of(it)}: {fault}" for it in complete if (fault := fault_of(it, sites))]
    assert places > 3000 and len(complete) > 0.97 * len(stacks)
