"""When memory runs out, a call fails and says so. Its host lives, and so does the JVM."""

import re
import subprocess

import pytest

from support import programs
from support.gdb import Gdb, backtrace, select_thread, target_arguments
from support.jdks import DEBIAN
from support.jvm import PATIENCE_SECONDS
from support.params import jdk_params
from support.paths import PROGRAMS, ROOT
from support.product import NO_ANSWER, WHOLE

# A sanitizer has its own allocator.
pytestmark = pytest.mark.release

MESSAGE = "out of memory; raise the memory limit"
COMMANDS = [
    "stack --locals --json",
    "frame --thread worker --frame 6",
    "locks",
    "why",
    "stack --group",
    "histo",
    "memory",
    "hprof -o out --force --gzip",
    "capture -o out --force",
]


@pytest.fixture(scope="module")
def failing_malloc():
    return programs.jni_library("failing_malloc")


@pytest.fixture(scope="module")
def client(jvmscope, failing_malloc, tmp_path_factory):
    program = tmp_path_factory.mktemp("client") / "hungry_client"
    commands = jvmscope.path.parents[1] / "libjvmscope_commands.a"
    if not commands.exists():
        pytest.skip("JVMSCOPE is not in a build directory, so its commands cannot be linked")
    base = commands.with_name("libjvmscope_base.a")
    sources = PROGRAMS / "hungry_client.c", failing_malloc, commands, base, jvmscope.library
    flags = "-g", "-D_GNU_SOURCE", f"-I{ROOT}/include", f"-Wl,-rpath,{jvmscope.library.parent}"
    flags += (f"-I{ROOT}/tools",)
    subprocess.run(
        ["cc", *sources, *flags, "-ljansson", "-liberty", "-ldeflate", "-o", program], check=True
    )
    return program


@pytest.fixture(scope="module", params=jdk_params("17", "openj9"))
def sleeper(request, module_launch):
    jvm = module_launch(request.param, "Sleeper", mode="interpreted")
    return {"live": jvm.pid, "core": jvm.gcore()}


@pytest.mark.parametrize("command", COMMANDS)
def test_allocations_fail_in_turn(client, sleeper, source, command, full, tmp_path):
    trials = 150 if full else 15
    result = subprocess.run(
        [client, str(sleeper[source]), str(trials), *command.split()],
        capture_output=True,
        text=True,
        errors="replace",
        cwd=tmp_path,
        timeout=4 * PATIENCE_SECONDS,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(result.stdout) > 5
    assert {path.name for path in tmp_path.iterdir()} <= {"out"}


def test_the_command_says_so(jvmscope, failing_malloc, sleeper, source):
    failures = 0
    for number in (2**power for power in range(0, 14)):
        env = {"LD_PRELOAD": str(failing_malloc), "FAIL_ALLOCATION": str(number)}
        result = jvmscope.run("stack", sleeper[source], env=env, expect=(WHOLE, NO_ANSWER))
        if result.returncode == WHOLE:
            assert "Sleeper.work(int)" in result.stdout
        else:
            failures += 1
            assert re.fullmatch(f"jvmscope: {MESSAGE}.*\n", result.stderr)
    assert failures > 5


def test_the_library_has_one_way_to_end_a_program(jvmscope):
    """That is for an allocation outside any public function. libiberty would bring another."""
    symbols = subprocess.check_output(["nm", jvmscope.library], text=True)
    assert not re.search(r" (xmalloc|xexit|abort)\b", symbols)


def fail(number):
    return f"python import ctypes; ctypes.CDLL(None).fail_allocation(ctypes.c_long({number}), 1, 0)"


def test_gdb_goes_on(jvmscope, failing_malloc, launch, source):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    tid = jvmscope.thread(jvm.pid, "worker")["tid"]
    gdb = Gdb(jvmscope)
    gdb.env["LD_PRELOAD"] = str(failing_malloc)
    listing = "jvm stack --locals --json"
    steps = [[fail(number), listing, fail(0), "jvm print Harness.armed"] for number in (1, 9, 300)]
    unwinding = [fail(1), "maintenance flush register-cache", select_thread(tid), "bt", fail(0)]
    commands = [*(step for each in steps for step in each), *unwinding, "jvm locks", "bt"]
    outputs = gdb.batch(target_arguments(jvm, source), *commands)

    for first in range(0, 4 * len(steps), 4):
        assert MESSAGE in outputs[first + 1]
        assert "true" in outputs[first + 3]
    assert f"Java frames may be missing: {MESSAGE}" in "".join(outputs[-7:-2])
    assert ("Sleeper.work", "n=42") in [(f.name, f.arguments) for f in backtrace(outputs[-1])]


def test_gdb_goes_on_at_its_address_space_limit(jvmscope, launch):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    limit = "python import resource as r; r.setrlimit(r.RLIMIT_AS, ({}, r.RLIM_INFINITY))"
    in_use = "int(open('/proc/self/statm').read().split()[0]) * r.getpagesize()"
    dump = f"jvm hprof -o {jvm.directory}/dump"
    commands = "jvm locks", limit.format(f"{in_use} + (1 << 20)"), dump, limit.format(-1), dump
    outputs = Gdb(jvmscope).batch(target_arguments(jvm, "live"), *commands)
    assert MESSAGE in outputs[2]
    assert "Wrote" in outputs[4]
