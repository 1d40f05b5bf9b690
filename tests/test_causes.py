"""Causes of a crash. The truth is what Saboteur.java, Doomed.java and their libraries do."""

import ctypes
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import namespaces, programs
from support.findings import first_problem
from support.jdks import ALL, DEBIAN
from support.jvm import java_command, wait_for
from support.params import jdk_param
from support.paths import CACHE, PROGRAMS
from support.product import PARTIAL, WHOLE
from support.releases import RELEASES
from test_crash import stripped_libjvm, usually_on

pytestmark = pytest.mark.kernel_core

ANY = (WHOLE, PARTIAL)


def on_every_vm(*usual):
    """As usually_on, with OpenJ9."""
    params = [jdk_param(jdk, full=not jdk.is_one_of(*usual)) for jdk in ALL]
    return pytest.mark.parametrize("jdk", params)


def with_capture(jvmscope, core):
    jvmscope.run("capture", core, "-o", core.with_name("capture"), expect=ANY)
    return core, core.with_name("capture")


def core_and_capture(jvmscope, jvm):
    jvm.resume()
    return with_capture(jvmscope, jvm.crash_core())


def log_of(jvm):
    return jvm.directory / f"hs_err_pid{jvm.pid}.log"


def core_of_fault(jvm):
    jvm.resume()
    if jvm.jdk.is_hotspot:
        return jvm.crash_core()
    jvm.read_to_end()
    jvm.process.wait()
    return jvm.dumps("System")[0]


def doomed(launch, jdk, *arguments, flags=(), program="Doomed"):
    own = [] if jdk.is_hotspot else ["-Xdump:none", "-Xdump:system:events=gpf+traceassert"]
    return launch(jdk, program, *arguments, jni=["doomed"], flags=["-Xint", *own, *flags])


def cause_of(jvmscope, target, *options):
    """The finding that `crash` leads with, and all its words; or None."""
    findings = jvmscope.json("crash", target, *options, expect=ANY).get("findings")
    if not findings:
        return None
    (finding,) = findings
    return {**finding, "words": "\n".join([finding["summary"], *finding["evidence"]])}


def screen_under_run(jvmscope, launch, command, env=None):
    whole = ["prlimit", "--core=0", *jvmscope.command("run", "--", *command)]
    jvm = launch.command(DEBIAN, whole, env)
    jvm.resume()
    jvm.read_to_end()
    jvm.process.wait()
    return jvm.stderr.split("jvmscope: the JVM crashed\n")[1]


HANDLERS = {"default": 0, "aborts": 1, "raises": 2, "returns": 4}


def modes_that_fault():
    """OpenJ9's interpreter tests for null, and so takes no signal."""
    for jdk in ALL:
        for mode in ["interpreted", "optimized"] if jdk.is_hotspot else ["optimized"]:
            yield jdk_param(jdk, mode, suffix=f"-{mode}", full=not jdk.is_one_of("17"))


@pytest.mark.parametrize("jdk, mode", list(modes_that_fault()))
@pytest.mark.parametrize("handler", HANDLERS)
def test_a_replaced_handler(jvmscope, launch, jdk, mode, handler):
    jvm = launch(jdk, "Saboteur", HANDLERS[handler], jni=["saboteur"], mode=mode, inline=False)
    for target in core_and_capture(jvmscope, jvm):
        finding = first_problem(jvmscope, target)
        assert (finding["id"], finding["certain"]) == (
            "signal-handler-replaced",
            handler != "raises",
        )
        evidence = "\n".join(finding["evidence"])
        assert ("ran is in libsaboteur.so" in evidence) == (handler == "aborts")
        assert ("suspect is libsaboteur.so" in evidence) == (handler in ("raises", "returns"))
        assert "Saboteur.read" in evidence


THROWS = {
    'throw std::runtime_error("column type mismatch");': "std::runtime_error: column type mismatch",
    'throw app::Late("deadline");': "app::Late: deadline",
    "throw app::Mixed();": "app::Mixed",
    "throw 7;": "int",
    'std::rethrow_exception(std::make_exception_ptr(std::range_error("9")));': "range_error: 9",
    'try { throw 1; } catch (int) {} []() noexcept { throw app::Late("x"); }();': "app::Late: x",
    "try { throw 1; } catch (int) {} std::terminate();": None,
    "abort();": None,
}
SOURCE = """
#include <stdexcept>
namespace app {
struct Late : std::invalid_argument { using std::invalid_argument::invalid_argument; };
struct Other { virtual ~Other() {} const char *text = "not the message"; };
struct Mixed : Other, std::runtime_error { Mixed() : std::runtime_error("moved") {} };
}
extern "C" void Java_Saboteur_fail() { %s }
"""


def cxx_library(directory, statement):
    command = ["c++", "-xc++", "-O2", "-w", "-shared", "-fPIC", "-o", directory / "lib.so", "-"]
    subprocess.run(command, input=SOURCE % statement, text=True, check=True)
    return directory / "lib.so"


@pytest.mark.parametrize("statement", THROWS, ids=map(str, range(len(THROWS))))
def test_an_uncaught_exception(jvmscope, launch, tmp_path, statement):
    jvm = launch(DEBIAN, "Saboteur", cxx_library(tmp_path, statement))
    for target in core_and_capture(jvmscope, jvm):
        finding = first_problem(jvmscope, target)
        assert finding["id"] == ("uncaught-exception" if THROWS[statement] else "crash")
        assert not THROWS[statement] or finding["summary"].endswith(THROWS[statement])


def test_run_leads_with_the_cause_and_folds_the_runtime(jvmscope, launch, tmp_path):
    library = cxx_library(tmp_path, 'throw app::Late("deadline");')
    screen = screen_under_run(jvmscope, launch, [*java_command(DEBIAN, "Saboteur"), library])
    assert screen.startswith("A C++ exception was not caught: app::Late: deadline (certain)\n")
    assert "next:" not in screen
    folded = r" abort .*\n.* frames of the language's runtime\n.* __cxa_throw .*\n.* Java_Saboteur_"
    assert re.search(folded, screen)


UNDESCRIBED = """
#include <cstdlib>
#define NEVER_RETURNS extern "C" __attribute__((noinline, noreturn)) void
volatile int sink;
NEVER_RETURNS inner(int n) { volatile char room[300]; room[n] = 1; sink = room[sink]; abort(); }
NEVER_RETURNS outer(int n) { for (;; n += rand()) if (sink != n) inner(n & 7); }
extern "C" void Java_Saboteur_fail() { outer(1); }
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_functions_with_no_unwind_data_that_never_return(jvmscope, launch, tmp_path, level):
    """So are those of a Rust panic, as older compilers build them for panic=abort."""
    command = ["c++", "-xc++", level, "-fno-exceptions", "-fno-asynchronous-unwind-tables"]
    command += ["-shared", "-fPIC", "-o", tmp_path / "lib.so", "-"]
    subprocess.run(command, input=UNDESCRIBED, text=True, check=True)
    targets = core_and_capture(jvmscope, launch(DEBIAN, "Saboteur", tmp_path / "lib.so"))
    jvmscope.run("capture", targets[0], "--redact", "-o", tmp_path / "redacted")
    for target in *targets, tmp_path / "redacted":
        frames = jvmscope.json("crash", target)["thread"]["frames"]
        names = [it.get("function") or it["method"] for it in frames[:5]]
        assert names == ["abort", "inner", "outer", "Java_Saboteur_fail", "fail"]


RUSTC = Path(os.environ.get("RUSTC") or CACHE / "rust/bin/rustc")
needs_rust = pytest.mark.skipif(
    not RUSTC.exists(), reason="no rustc: install micromamba, then run ./dev test --full"
)
PANICS = {
    "literal": "no such column",
    "formatted": "row 42 is gone",
    "index": "index out of bounds: the len is 3 but the index is 7",
    "unwrap": "called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }",
    "caught-literal": "no such column",
    "opaque": None,
}


def rust_library(*flags):
    def build(output):
        command = [RUSTC, "--edition=2021", "--crate-type=cdylib", "-Clinker=cc", *flags]
        subprocess.run([*command, "--out-dir", output, PROGRAMS / "panics.rs"], check=True)

    version = subprocess.check_output([RUSTC, "-V"], text=True).split()[1]
    return programs.built(f"panics-{version}{''.join(flags)}", build) / "libpanics.so"


def panic(jvmscope, launch, how, *flags, jdk=DEBIAN):
    jvm = launch(jdk, "Saboteur", rust_library(*flags), env={"HOW": how})
    return jvm, core_and_capture(jvmscope, jvm)


@pytest.mark.full
@needs_rust
@pytest.mark.parametrize("level", ["-Copt-level=0", "-O"])
@pytest.mark.parametrize("strategy", ["-Cpanic=unwind", "-Cpanic=abort"])
def test_rust_panics(jvmscope, launch, strategy, level):
    fingerprints = {}
    for how, message in PANICS.items():
        if how.startswith("caught") and "abort" in strategy:
            continue
        jvm, targets = panic(jvmscope, launch, how, strategy, level)
        place = re.findall(r"panicked at (.*):\n", jvm.stderr)[-1]
        function = f"panics::{how.removeprefix('caught-')}"
        for target in targets:
            cause = cause_of(jvmscope, target)
            assert (cause["id"], cause["certain"]) == ("uncaught-exception", True)
            assert cause["summary"].partition(": ")[2] == (message or "")
            assert f"it panicked at {place}\n" in cause["words"]
            assert f"was in {function} " in cause["words"]
            screen = jvmscope.run("crash", target).stdout
            assert re.search(rf" abort .*\n.* runtime\n.*\n.* {function} ", screen)
            fingerprint = re.search(r"fingerprint +(\w+)", screen)[1]
            assert fingerprints.setdefault(function, fingerprint) == fingerprint
    assert len(set(fingerprints.values())) == len(fingerprints)


@pytest.mark.full
@needs_rust
def test_only_wrong_fingerprints_have_changed(jvmscope, launch):
    released, changed = RELEASES[0].product(), set()
    for how in "formatted", "unwrap":
        core = panic(jvmscope, launch, how, "-Cpanic=abort", "-Copt-level=0")[1][0]
        old, new = (it.json("crash", core) for it in (released, jvmscope))
        counted = [it.get("function") for it in old["thread"]["frames"][:12]]
        changed.add(old["fingerprint"] != new["fingerprint"])
        assert (old["fingerprint"] == new["fingerprint"]) == (f"panics::{how}" in counted)
    assert changed == {True, False}


@pytest.mark.full
@needs_rust
@pytest.mark.jdks("25", "openj9")
def test_a_panic_whose_frames_are_gone(jvmscope, launch, jdk):
    jvm, targets = panic(jvmscope, launch, "unwound", "-O", jdk=jdk)
    for target in targets:
        cause = cause_of(jvmscope, target)
        assert cause["summary"].endswith(": row 9 is gone")
        assert ("panicked at" in cause["words"]) == ("cannot unwind" not in jvm.stderr)


@pytest.mark.full
@needs_rust
@pytest.mark.parametrize("strategy", ["-Cpanic=unwind", "-Cpanic=abort"])
def test_a_panic_in_a_stripped_library(jvmscope, launch, strategy):
    jvm, targets = panic(jvmscope, launch, "formatted", "-O", "-Cstrip=symbols", strategy)
    for target in targets:
        cause = cause_of(jvmscope, target)
        assert cause["summary"].endswith(PANICS["formatted"]) and not cause["certain"]
        assert re.search(r"panicked at .*:\d+:\d+", jvm.stderr)[0] in cause["words"]


@pytest.mark.full
@needs_rust
@pytest.mark.parametrize("strip", ["-Cstrip=none", "-Cstrip=symbols"])
def test_an_abort_after_a_caught_panic_is_no_panic(jvmscope, launch, strip):
    for target in panic(jvmscope, launch, "caught-abort", "-O", strip)[1]:
        assert not cause_of(jvmscope, target)


@pytest.mark.full
@needs_rust
def test_rust_is_refused_memory(jvmscope, launch):
    for target in panic(jvmscope, launch, "hoard", "-O")[1]:
        assert cause_of(jvmscope, target)["id"] == "native-out-of-memory"


def collectors():
    for jdk in ALL:
        names = ("serial", "parallel", "g1") if jdk.is_hotspot else ("gencon", "optthruput")
        for name in names:
            flags = jdk.collector(name) if jdk.is_hotspot else [f"-Xgcpolicy:{name}"]
            yield jdk_param(jdk, flags, suffix=f"-{name}", full=(jdk.name, name) != ("17", "g1"))


@pytest.mark.parametrize("collection", [(), ("full",)], ids=["young", "full"])
@pytest.mark.parametrize("jdk, flags", list(collectors()))
def test_an_overrun_array(jvmscope, launch, jdk, flags, collection):
    jvm = doomed(launch, jdk, "overrun", *collection, flags=flags)
    for target in with_capture(jvmscope, core_of_fault(jvm)):
        cause = cause_of(jvmscope, target)
        assert (cause["id"], cause["certain"]) == ("heap-corruption", True)
        damaged = re.search(r"the object at (\w+) is damaged", cause["words"])[1]
        before = re.search(r"it follows byte\[32\]@(\w+), so look", cause["words"])[1]
        assert int(damaged, 16) - int(before, 16) in (40, 48)
        assert "0x4141414141414141" in cause["words"]
        assert "the field order of Doomed$Shelf@" in cause["words"]
    if jdk.is_hotspot:
        cause = cause_of(jvmscope, log_of(jvm))
        assert (cause["id"], cause["certain"]) == ("heap-corruption", False)


@pytest.mark.parametrize("collection", [(), ("full",)], ids=["young", "full"])
@pytest.mark.parametrize("jdk, flags", list(collectors()))
def test_a_sound_heap_in_a_crashed_collection(jvmscope, launch, jdk, flags, collection):
    flags = flags if jdk.is_hotspot else [*flags, "-Xcompactgc"]
    jvm = doomed(launch, jdk, "protected", *collection, flags=flags)
    for target in with_capture(jvmscope, core_of_fault(jvm)):
        cause = cause_of(jvmscope, target)
        assert not cause or (not cause["certain"] and "0x" not in cause["summary"]), cause


@usually_on("17")
def test_damage_to_several_objects(jvmscope, launch, jdk):
    jvm = doomed(launch, jdk, "overrun-far", flags=["-XX:+UseSerialGC"])
    for target in with_capture(jvmscope, core_of_fault(jvm)):
        words = cause_of(jvmscope, target)["words"]
        pattern = r"at (\w+) is damaged.*byte\[32\]@(\w+).*goes on to (\w+), .* field Doomed.kept"
        first, array, second = (int(it, 16) for it in re.search(pattern, words, re.DOTALL).groups())
        assert (first - array, second - first) == (48, 24)


@usually_on("17")
def test_an_overwritten_reference(jvmscope, launch, jdk):
    jvm = doomed(launch, jdk, "wild-reference", "full", flags=["-XX:+UseSerialGC"])
    for target in with_capture(jvmscope, core_of_fault(jvm)):
        words = cause_of(jvmscope, target)["words"]
        assert "a reference leads to 0x41414141," in words
        assert "element 0 of java.lang.Object[4]@" in words


@on_every_vm("17")
@pytest.mark.parametrize("how, words", [("unmapped", "was unmapped"), ("freed", "was freed")])
def test_a_released_buffer(jvmscope, launch, jdk, how, words):
    jvm = doomed(launch, jdk, how)
    core = core_of_fault(jvm)
    jvm.read_to_end()
    for target in with_capture(jvmscope, core):
        cause = cause_of(jvmscope, target)
        assert (cause["id"], cause["certain"]) == ("freed-memory", True)
        assert cause["summary"].endswith(words)
        place = f"{48 << 20} bytes at 0x{jvm.facts['address']}, and the access was at offset 4096"
        assert place in cause["words"]


@pytest.mark.parametrize(
    "jdk", [jdk_param(jdk, full=jdk.name != "25") for jdk in ALL if jdk.version >= 21]
)
@pytest.mark.parametrize("how", ["closed", "open"])
def test_a_closed_segment(jvmscope, launch, jdk, how):
    """An open one that has no memory behind it was never released."""
    core = core_of_fault(doomed(launch, jdk, how, program="Closed"))
    for target in with_capture(jvmscope, core):
        cause = cause_of(jvmscope, target)
        assert cause["summary"].endswith("arena was closed") if how == "closed" else not cause
        assert re.search(r" Closed.peek\(", jvmscope.run("crash", target, expect=ANY).stdout)


@on_every_vm("17")
@pytest.mark.parametrize("how", ["null", "null-in-thread", "beside-freed", "trap"])
def test_a_plain_fault_has_no_cause(jvmscope, launch, jdk, how):
    jvm = doomed(launch, jdk, how)
    core = jvm.resume() or jvm.crash_core() if how == "null-in-thread" else core_of_fault(jvm)
    for target in [*with_capture(jvmscope, core), *([log_of(jvm)] if jdk.is_hotspot else [])]:
        assert not cause_of(jvmscope, target)
        assert jvmscope.json("why", target, expect=ANY)["findings"][0]["id"] == "crash"


@on_every_vm("17")
def test_an_overwritten_library(jvmscope, launch, jdk, tmp_path):
    library = shutil.copy(programs.jni_library("saboteur", compiler=jdk.cpu.compiler), tmp_path)
    for target in with_capture(
        jvmscope, core_of_fault(doomed(launch, jdk, "overwritten", library))
    ):
        cause = cause_of(jvmscope, target)
        assert (cause["id"], cause["certain"]) == ("library-overwritten", True)
        assert cause["summary"].endswith(library)


@usually_on()
def test_a_library_that_is_half_written(jvmscope, launch, jdk, tmp_path):
    library = shutil.copy(programs.jni_library("saboteur", compiler=jdk.cpu.compiler), tmp_path)
    jvm = doomed(launch, jdk, "cut-library", library)
    for target in *with_capture(jvmscope, core_of_fault(jvm)), log_of(jvm):
        cause = cause_of(jvmscope, target)
        assert cause["id"] == "library-overwritten" and cause["summary"].endswith(library)


@pytest.mark.jdks("25")
def test_a_closed_upcall_stub(jvmscope, launch, jdk):
    for target in core_and_capture(jvmscope, launch(jdk, "Foreign", "upcall", mode="interpreted")):
        cause = cause_of(jvmscope, target)
        assert (cause["id"], cause["certain"]) == ("freed-memory", False)


@namespaces.needed
def test_a_full_disk(jvmscope, launch, tmp_path):
    mount = namespaces.after(f"mount -t tmpfs -o size=64k none {tmp_path}")
    command = [*java_command(DEBIAN, "Doomed", jni=["doomed"]), "full", f"{tmp_path}/sparse"]
    jvm = launch.command(
        DEBIAN, [*mount, "/bin/sh", "-c", '"$@"; echo READY; read _', "sh", *command]
    )
    jvm.wait_ready()
    jvm.ask()
    inside = [
        *namespaces.as_its_root(jvm.pid),
        "/usr/bin/nsenter",
        f"--target={jvm.pid}",
        "--mount",
    ]
    for target in jvm.directory.glob("hs_err*"), jvm.directory.glob("core*"):
        screen = jvmscope.run("crash", next(target), under=inside, expect=ANY).stdout
        assert re.match(r"A mapped file .*/sparse \(certain\)\n  disk full, ", screen)


@on_every_vm("17")
def test_a_missing_cpu_extension(jvmscope, launch, jdk):
    if jdk.machine or "avx512er" in Path("/proc/cpuinfo").read_text():
        pytest.skip("the instruction is one of x86-64 that this CPU must lack")
    jvm = doomed(launch, jdk, "extension")
    targets = with_capture(jvmscope, core_of_fault(jvm))
    for target in [*targets, *([log_of(jvm)] if jdk.is_hotspot else [])]:
        cause = cause_of(jvmscope, target)
        assert (cause["id"], cause["certain"]) == ("cpu-feature", True)
        assert "needs AVX512ER," in cause["summary"]


INSTRUCTIONS = {
    "x86_64": {
        **{"vpaddd %ymm0,%ymm1,%ymm2": "AVX2", "vpaddb %zmm0,%zmm1,%zmm2": "AVX512BW"},
        **{"vzeroupper": "AVX", "shlx %eax,%ebx,%ecx": "BMI2", "popcnt %eax,%ebx": "POPCNT"},
        **{
            "crc32 %eax,%ebx": "SSE42",
            "ud2": None,
            "ud1 %eax,%eax": None,
            "paddd %xmm0,%xmm1": None,
        },
    },
    "aarch64": {
        **{"ptrue p0.b": "SVE", "ldadd w0,w1,[x2]": "LSE", "casal x0,x1,[x2]": "LSE"},
        **{"casp x0,x1,x2,x3,[x4]": "LSE", "ldapr x0,[x1]": "RCpc", "ldapur x0,[x1]": "RCpc2"},
        **{"crc32cx w0,w1,x2": "CRC32", "aesd v0.16b,v1.16b": "AES", "retaa": "PAuth"},
        **{"pmull v0.1q,v1.1d,v2.1d": "PMULL", "sha256h q0,q1,v2.4s": "SHA1 and SHA2"},
        **{"udot v0.4s,v1.16b,v2.16b": "DotProd", "sdot v0.4s,v1.16b,v2.4b[1]": "DotProd"},
        **{"smmla v0.4s,v1.16b,v2.16b": "I8MM", "fmla v0.8h,v1.8h,v2.8h": "FP16"},
        **{"fadd h0,h1,h2": "FP16", "cpyp [x0]!,[x1]!,x2!": "MOPS", "zero {za}": "SME"},
        **dict.fromkeys(["udf 0", "dcps1", "ldaxr x0,[x1]", "ldxp x0,x1,[x2]", "fadd d0,d1,d2"]),
    },
}


@pytest.mark.full
@pytest.mark.parametrize("cpu", INSTRUCTIONS)
def test_the_extension_of_each_instruction(jvmscope, launch, tmp_path, cpu):
    """A real log, with the assembler's bytes at its pc."""
    if not shutil.which(f"{cpu}-linux-gnu-as"):
        pytest.skip(f"no assembler for {cpu}")
    jvm = doomed(launch, DEBIAN, "trap")
    core_of_fault(jvm)
    text = log_of(jvm).read_text(errors="replace")
    text = text.replace("linux-amd64", "linux-aarch64") if cpu == "aarch64" else text
    pc = re.search(r"pc=(\w+)", text)[1]
    options = ["-march=armv8.8-a+sve+sme+crypto+fp16"] if cpu == "aarch64" else []
    for source, extension in INSTRUCTIONS[cpu].items():
        code = tmp_path / "code"
        assemble = [f"{cpu}-linux-gnu-as", *options, "-o", code]
        subprocess.run(assemble, input=f"{source}\n", text=True, check=True)
        subprocess.run([f"{cpu}-linux-gnu-objcopy", "-Obinary", "-j.text", code], check=True)
        listing = f"Instructions: (pc={pc})\n{pc}:   {code.read_bytes().hex(' ')}\n\n"
        (tmp_path / "log").write_text(re.sub(r"Instructions: .*\n(.+\n)+", listing, text))
        cause = cause_of(jvmscope, tmp_path / "log")
        assert f"needs {extension}," in cause["summary"] if extension else not cause, source


@pytest.mark.jdks("17")
def test_a_compiler_crash(jvmscope, launch, jdk):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+AbortVMOnCompilationFailure", "-Xcomp"]
    flags += ["-XX:-TieredCompilation", "-XX:MaxNodeLimit=1000", "-XX:NodeLimitFudgeFactor=400"]
    jvm = launch(jdk, "Sleeper", flags=flags, wait=False)
    targets = with_capture(jvmscope, jvm.crash_core())
    method = re.search(r"CompileTask:\n.* (\S+::\S+) ", log_of(jvm).read_text(errors="replace"))[1]
    for target in targets:
        cause = cause_of(jvmscope, target)
        assert cause["id"] == "compiler-crash"
        assert f"-XX:CompileCommand=exclude,{method}\n" in cause["words"]


@pytest.mark.jdks("openj9")
def test_a_compiler_crash_on_openj9(jvmscope, launch, jdk):
    def heated(options):
        flags = [f"-Xjit:{options},count=100,bcount=100,breakBeforeCompile", "-Xdump:none"]
        preload = {"LD_PRELOAD": str(programs.jni_library("held_compilers"))}
        return launch(jdk, "Heated", flags=flags, env=preload)

    jvm = heated("limit={Heated.first*}")
    (jvm.directory / "hold").touch()
    jvm.ask("first 200")
    wait_for(lambda: any(jvm.directory.glob("held.*")), "the compiler to be held")
    tid = int(next(jvm.directory.glob("held.*")).suffix[1:])
    ctypes.CDLL(None).tgkill(jvm.pid, tid, signal.SIGABRT)
    for target in with_capture(jvmscope, jvm.crash_core()):
        cause = cause_of(jvmscope, target)
        assert cause["summary"].endswith("compiled Heated::first")
        option = re.search(r"-Xjit:(exclude=\S+)", cause["words"])[1]
    again = heated(f"{option},limit={{Heated.*}},disableAsyncCompilation")
    for name in "first", "second":
        again.ask(f"{name} 200")
        state = jvmscope.json("jit", again.pid, f"Heated.{name}")["methods"][0]
        assert (state["tier"] != "interpreted") == (name == "second"), state


@usually_on("17")
def test_native_memory_is_refused(jvmscope, launch, jdk):
    """The JVM writes no core for this, so the test takes one while it waits in its handler."""
    flags = ["-XX:+ShowMessageBoxOnError", "-XX:+UseSerialGC", "-Xint"]
    jvm = launch(jdk, "Crasher", "heap", jni=["crasher"], flags=flags)
    used = re.search(r"VmData:\s+(\d+)", Path(f"/proc/{jvm.pid}/status").read_text())[1]
    resource.prlimit(jvm.pid, resource.RLIMIT_DATA, (int(used) * 1024 + (4 << 20),) * 2)
    jvm.resume()
    wait_for(lambda: "Unexpected Error" in jvm.stderr, "the JVM's prompt")
    for target in with_capture(jvmscope, jvm.core()):
        cause = cause_of(jvmscope, target)
        assert (cause["id"], cause["certain"]) == ("native-out-of-memory", True)


NOT_A_CLASS = "JNI received a class argument that is not a class"


@usually_on("17", "21", "25")
def test_a_failed_jni_check(jvmscope, launch, jdk, tmp_path):
    core = core_of_fault(doomed(launch, jdk, "misuse", flags=["-Xcheck:jni"]))
    stripped = [core, *stripped_libjvm(jdk, tmp_path)]
    for target in [core], [with_capture(jvmscope, core)[1]], stripped:
        crash = jvmscope.json("crash", *target)
        assert crash["kind"] == "vm-error"
        assert crash["message"] == f"FATAL ERROR in native method: {NOT_A_CLASS}"
        (cause,) = crash["findings"]
        assert cause["id"] == "jni-misuse" and cause["summary"].endswith(NOT_A_CLASS)
        assert cause["certain"] or target is stripped


@usually_on("17")
def test_a_failed_jni_check_in_a_thread_of_c(jvmscope, launch, jdk):
    core = core_of_fault(doomed(launch, jdk, "lend", flags=["-Xcheck:jni"]))
    for target in with_capture(jvmscope, core):
        cause = cause_of(jvmscope, target)
        assert cause["id"] == "jni-misuse"
        assert cause["summary"].endswith(": Using JNIEnv in non-Java thread")


@pytest.mark.jdks("21", "openj9")
def test_a_failed_jni_check_under_run(jvmscope, launch, jdk):
    flags = ["-Xcheck:jni", *([] if jdk.is_hotspot else ["-Xdump:none"])]
    command = [*java_command(jdk, "Doomed", jni=["doomed"], flags=flags), "misuse"]
    screen = screen_under_run(jvmscope, launch, command)
    assert screen.startswith("Native code broke a rule of JNI")
    assert (NOT_A_CLASS in screen) == jdk.is_hotspot and "Java_Doomed_misuse" in screen


@pytest.mark.jdks("17", "openj9")
def test_the_programs_own_fatal_error_is_no_misuse(jvmscope, launch, jdk):
    flags = ["-Xcheck:jni", *([] if jdk.is_hotspot else ["-Xdump:none"])]
    command = [*java_command(jdk, "Crasher", jni=["crasher"], flags=flags), "fatal"]
    screen = screen_under_run(jvmscope, launch, command)
    assert "a rule of JNI" not in screen and "Java_Crasher_fatalError" in screen
