"""OpenJ9 with its shared class cache, which holds classes, their debug tables and compiled code."""

import shutil

import pytest

from support.sampling import sample_javac
from test_sampling import check
from test_values import check_values, start

pytestmark = pytest.mark.jdks(vm="openj9")


@pytest.fixture
def cache(tmp_path):
    directory = tmp_path / "cache"
    yield [f"-Xshareclasses:name=test,cacheDir={directory}", "-Xscmx64m"]
    shutil.rmtree(directory, ignore_errors=True)


def start_from_the_cache(launch, jdk, mode, flags):
    """The first run compiles ahead of time, and the second loads that."""
    (compiler,) = jdk.execution(mode, "Values", inline=False)
    if mode != "interpreted":
        ahead = compiler.replace("-Xjit:", "-Xaot:forceAoT,")
        flags = [*flags, ahead, compiler + ",verbose={compileEnd},vlog=vlog"]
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
        check(sample_javac(jvmscope, jdk, 300, cache), allowed_failures=6)
