"""doctor, and the diagnosis of a failed attach. Kernel settings are made up in a private mount."""

import ctypes
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from support import cores, namespaces, programs, shipped
from support.jdks import DEBIAN, OPENJ9
from support.jvm import java_command
from support.params import jdk_params
from support.paths import PROGRAMS
from support.product import NO_ANSWER, checks_of

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing user takes root")
NOBODY = ["/usr/bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# It has no privilege but to read the checkout, wherever that is.
NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
WITHOUT_PTRACE = ["/usr/bin/setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
CALLS = {"ptrace": 101, "process_vm_readv": 310, "reboot": 169}
PTRACE_SEIZE = 0x4206
libc = ctypes.CDLL(None)
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
# A real Yama objects to each of these too.
ALSO = {"attach.yama"} if YAMA.exists() and int(YAMA.read_text()) else set()


@pytest.fixture(scope="module", params=jdk_params("17", "openj9"))
def jvm(request, module_launch):
    return shipped.start(module_launch, request.param)


def failures(checks, prefix):
    return {key for key, check in checks.items() if key.startswith(prefix) and not check["ok"]}


def assert_denied(jvmscope, pid, cause, detail, remedy, **options):
    """doctor fails that one check of attaching, and `stack` is refused in the same words."""
    checks = checks_of(jvmscope, pid, **options)
    assert failures(checks, "attach.") - ALSO == {cause}
    check = checks[cause]
    assert re.search(detail, check["detail"]) and remedy in check["remedy"]
    error = jvmscope.run("stack", pid, expect=NO_ANSWER, **options).stderr
    assert f"{check['detail']}; {check['remedy']}" in error


def start_under(launch, prefix, program="Sleeper", **options):
    jvm = launch.command(DEBIAN, [*prefix, *java_command(DEBIAN, program, **options)])
    jvm.wait_ready()
    return jvm


def test_healthy_jvm_is_not_touched(jvmscope, jvm):
    def switches():
        status = Path(f"/proc/{jvm.pid}/task/{jvm.facts['tid']}/status").read_text()
        return re.findall("ctxt_switches.*", status)

    jvm.wait_idle()
    before = switches(), Path(f"/proc/{jvm.pid}/coredump_filter").read_text()
    checks = checks_of(jvmscope, jvm.pid)
    assert failures(checks, "attach.") == set()
    assert jvm.jdk.vm in checks["jvm"]["detail"] and checks["files"]["ok"]
    assert (switches(), Path(f"/proc/{jvm.pid}/coredump_filter").read_text()) == before


@as_root
def test_another_user(jvmscope, launch):
    jvm = start_under(launch, NOBODY, flags=["-XX:-UsePerfData"])
    remedy = "sudo -u '#65534' -g '#65534'"
    assert_denied(jvmscope, jvm.pid, "attach.user", "uid 65534", remedy, under=WITHOUT_PTRACE)
    assert failures(checks_of(jvmscope, jvm.pid, under=NOBODY), "attach.") == set()
    if not cores.why_no_kernel_cores():
        detail = checks_of(jvmscope, jvm.pid)["core.directory"]["detail"]
        assert detail == f"cores go to {jvm.directory}, which the JVM's user may not write to"


@as_root
@pytest.mark.kernel_core
def test_remedies_for_the_cores_of_another_user(jvmscope, launch):
    jvm = shipped.start(launch, DEBIAN)
    resource.prlimit(jvm.pid, resource.RLIMIT_CORE, (0, resource.RLIM_INFINITY))
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x32")
    checks = checks_of(jvmscope, jvm.pid, under=NOBODY)
    assert f"`sudo prlimit --pid {jvm.pid} " in checks["core.limit"]["remedy"]
    assert "`echo 0x3f | sudo tee /proc/" in checks["core.filter"]["remedy"]
    assert "cannot be examined" in checks["core.directory"]["detail"]


@as_root
@namespaces.needed
def test_process_that_proc_hides(jvmscope, jvm):
    under = [*namespaces.after("mount -t proc -o hidepid=2 proc /proc"), *NOBODY]
    assert_denied(jvmscope, jvm.pid, "attach.user", "hidepid", "sudo", under=under)


def test_not_dumpable(jvmscope, launch):
    jvm = start_under(launch, WITHOUT_PTRACE, "Undumpable", jni=["undumpable"])
    remedy = "--cap-add=SYS_PTRACE" if WITHOUT_PTRACE else "sudo"
    assert_denied(
        jvmscope, jvm.pid, "attach.dumpable", "not dumpable", remedy, under=WITHOUT_PTRACE
    )
    assert (
        "dumpable flag"
        in checks_of(jvmscope, jvm.pid, under=WITHOUT_PTRACE)["core.dumpable"]["detail"]
    )


@as_root
def test_dropped_capability(jvmscope, jvm):
    remedy = "--cap-add=SYS_PTRACE"
    assert_denied(
        jvmscope, jvm.pid, "attach.capabilities", r"\(0x80000\)", remedy, under=WITHOUT_PTRACE
    )
    assert remedy in checks_of(jvmscope, under=WITHOUT_PTRACE)["attach.capabilities"]["remedy"]


@namespaces.needed
def test_outside_our_user_namespace(jvmscope, jvm):
    under = ["/usr/bin/unshare", "--user", "--map-root-user"]
    assert_denied(jvmscope, jvm.pid, "attach.namespace", "user namespace", "host", under=under)


def test_already_traced(jvmscope, launch):
    """One thread is enough, and not the first."""
    jvm = shipped.start(launch, DEBIAN)

    def seize():
        assert libc.ptrace(PTRACE_SEIZE, int(jvm.facts["tid"]), None, None) == 0

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, preexec_fn=seize) as tracer:
        detail = rf"traced by process {tracer.pid} \(cat\)"
        assert_denied(jvmscope, jvm.pid, "attach.tracer", detail, "detach")
    shipped.check_java(jvmscope.thread(jvm.pid, "worker"), jvm)


@pytest.fixture(scope="module")
def confine(tmp_path_factory):
    program = tmp_path_factory.mktemp("confine") / "confine"
    subprocess.run(["cc", PROGRAMS / "confine.c", "-o", program], check=True)
    return lambda action, call: {
        "under": [str(program), action, str(CALLS[call])],
        "env": {"LSAN_OPTIONS": "detect_leaks=0"},  # it needs ptrace too
    }


@pytest.mark.parametrize("action", ["refuse", "kill"])
@pytest.mark.parametrize("call", ["ptrace", "process_vm_readv"])
def test_seccomp(jvmscope, jvm, confine, action, call):
    options = confine(action, call)
    remedy = "seccomp=unconfined"
    assert_denied(jvmscope, jvm.pid, "attach.seccomp", f"forbids {call}", remedy, **options)
    assert not checks_of(jvmscope, **options)["attach.seccomp"]["ok"]


def test_seccomp_filter_that_allows_attaching(jvmscope, jvm, confine):
    assert failures(checks_of(jvmscope, jvm.pid, **confine("kill", "reboot")), "attach.") == set()
    shipped.check_java(jvmscope.thread(jvm.pid, "worker", **confine("kill", "reboot")), jvm)


@namespaces.needed
@pytest.mark.parametrize(
    "scope, capable, remedy",
    [
        (0, False, None),
        (1, True, None),
        (1, False, "sudo sysctl kernel.yama.ptrace_scope=0"),
        (2, False, "--cap-add=SYS_PTRACE"),
        (3, True, "reboot"),
    ],
)
def test_yama(jvmscope, tmp_path, scope, capable, remedy):
    under = namespaces.with_kernel_settings(tmp_path, {"yama/ptrace_scope": str(scope)})
    under += [] if capable else ["setpriv", "--bounding-set=-sys_ptrace"]
    check = checks_of(jvmscope, under=under)["attach.yama"]
    assert f"ptrace_scope is {scope}" in check["detail"]
    assert remedy in check["remedy"] if remedy else check["ok"]


@namespaces.needed
@pytest.mark.parametrize(
    "pattern, failed, remedy",
    [
        ("|/usr/lib/systemd/systemd-coredump %P %u", "core.pattern", "coredumpctl dump"),
        ("|/usr/share/apport/apport -p%p", "core.pattern", "apport-unpack"),
        ("|/bin/false", "core.pattern", "sysctl kernel.core_pattern=core.%p"),
        ("/no/such/place/core.%e.%p", "core.directory", "mkdir"),
    ],
)
def test_core_pattern(jvmscope, tmp_path, pattern, failed, remedy):
    under = namespaces.with_kernel_settings(tmp_path, {"core_pattern": pattern})
    checks = checks_of(jvmscope, under=under)
    assert failures(checks, "core.") - {"core.limit"} == {failed}
    assert remedy in checks[failed]["remedy"] and pattern in checks["core.pattern"]["detail"]


@namespaces.needed
@pytest.mark.parametrize(
    "options, failed, detail",
    [
        ("size=3m", {"core.space"}, "has 3 MB free"),
        ("ro", {"core.directory"}, "read-only"),
        ("size=2g", set(), "has 2048 MB free"),
    ],
)
def test_disk(jvmscope, tmp_path, options, failed, detail):
    (tmp_path / "disk").mkdir()
    under = namespaces.with_kernel_settings(tmp_path / "k", {"core_pattern": f"{tmp_path}/disk/%p"})
    under += namespaces.after(f"mount -t tmpfs -o {options} none {tmp_path}/disk")
    checks = checks_of(jvmscope, under=under)
    assert failures(checks, "core.") - {"core.limit"} == failed
    assert detail in checks.get("core.space", checks["core.directory"])["detail"]


@namespaces.needed
def test_working_directory_that_was_deleted(jvmscope, tmp_path):
    under = namespaces.with_kernel_settings(tmp_path / "k", {"core_pattern": "core"})
    under += namespaces.after(f"mkdir {tmp_path}/gone; cd {tmp_path}/gone; rmdir ../gone")
    check = checks_of(jvmscope, under=under)["core.directory"]
    assert not check["ok"] and "deleted" in check["detail"]


@as_root
@namespaces.needed
def test_directory_that_we_may_not_look_into(jvmscope, tmp_path):
    (tmp_path / "private/cores").mkdir(parents=True)
    (tmp_path / "private").chmod(0)
    pattern = f"{tmp_path}/private/cores/%p"
    under = namespaces.with_kernel_settings(tmp_path / "k", {"core_pattern": pattern})
    under += ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    assert "Permission denied" in checks_of(jvmscope, under=under)["core.directory"]["detail"]


@namespaces.needed
@pytest.mark.kernel_core
def test_machine_with_nothing_wrong(jvmscope, tmp_path):
    (tmp_path / "disk").mkdir()
    under = namespaces.with_kernel_settings(tmp_path / "k", {"core_pattern": f"{tmp_path}/disk/%p"})
    under += namespaces.after(f"mount -t tmpfs -o size=2g none {tmp_path}/disk")
    env = {"ASAN_OPTIONS": jvmscope.env["ASAN_OPTIONS"] + ":disable_coredump=0"}
    text = jvmscope.run("doctor", under=[*under, "prlimit", "--core=unlimited"], env=env).stdout
    assert re.search(r"\nAll \d+ checks passed", text) and "FAIL" not in text
    text = jvmscope.run("doctor", under=[*under, "prlimit", "--core=0"], expect=NO_ANSWER).stdout
    assert re.search(r"FAIL +core.limit +`ulimit -c` is 0.*\n +remedy: .*ulimit -c unlimited", text)


def follow(remedy):
    subprocess.run(re.search("`(.*?)`", remedy)[1], shell=True, check=True)


@pytest.mark.kernel_core
@pytest.mark.jdks("17", "openj9")
def test_remedies_for_a_process_lead_to_a_whole_core(jvmscope, launch, jdk):
    jvm = shipped.start(launch, jdk)
    assert failures(checks_of(jvmscope, jvm.pid), "core.") == set()
    resource.prlimit(jvm.pid, resource.RLIMIT_CORE, (2**20, resource.RLIM_INFINITY))
    resource.prlimit(jvm.pid, resource.RLIMIT_FSIZE, (2**21, resource.RLIM_INFINITY))
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x32")
    checks = checks_of(jvmscope, jvm.pid)
    assert failures(checks, "core.") == {"core.limit", "core.file-limit", "core.filter"}
    assert f"is {2**20} bytes" in checks["core.limit"]["detail"]
    assert "0x32, which leaves out the heap" in checks["core.filter"]["detail"]
    assert checks["core.directory"]["detail"] == f"cores go to {jvm.directory}"
    for key in failures(checks, "core."):
        follow(checks[key]["remedy"])
    checks = checks_of(jvmscope, jvm.pid)
    assert failures(checks, "core.") == set()

    core = jvm.core()
    shipped.check_java(jvmscope.thread(core, "worker"), jvm)
    assert failures(checks_of(jvmscope, core), ("core.", "jvm", "file")) == set()
    assert 0.5 < core.stat().st_blocks * 512 / foreseen_size(checks) < 2


def foreseen_size(checks):
    return int(re.search(r"about (\d+) MB", checks["core.space"]["detail"])[1]) * 2**20


@pytest.mark.kernel_core
def test_core_of_zgc_has_its_untouched_heap_three_times(jvmscope, launch):
    jvm = shipped.start(launch, DEBIAN, flags=["-XX:+UseZGC", "-Xms64m"])
    foreseen = foreseen_size(checks_of(jvmscope, jvm.pid))
    assert foreseen > jvm.core().stat().st_blocks * 512 * 0.8 > 3 * 2**26


def sections(path):
    return subprocess.check_output(["readelf", "-SW", path], text=True, errors="replace")


def test_real_jdk(jvmscope, jdk):
    checks = checks_of(jvmscope, jdk.home)
    home = jdk.home.resolve()
    expected = [*home.glob("**/libjvm.so"), *home.glob("**/libj9*.so")]
    assert expected
    for path in expected:
        name = path.relative_to(home)
        assert checks[f"symbols:{name}"]["ok"] or ".symtab" not in sections(path)
        lines = checks[f"lines:{name}"]
        if lines["ok"]:
            where = lines["detail"].partition(", in ")[2]
            assert ".debug_line" in sections(path if where == "its own file" else where)
        else:
            assert ".debug_line" not in sections(path) and not checks[f"source:{name}"]["ok"]
            assert "--with-native-debug-symbols=internal" in lines["remedy"]
            assert ("apt install openjdk-17-dbg" in lines["remedy"]) == (jdk == DEBIAN)
            assert ("OMR_SEPARATE_DEBUG_INFO=OFF" in lines["remedy"]) == (jdk == OPENJ9)
    assert checks["jdk.java-source"]["ok"] == any(it.exists() for it in home.glob("**/src.zip"))
    assert jdk.is_hotspot or checks["jdk.ddr"]["ok"]


@pytest.mark.skipif("OPENJ9_TREE" not in os.environ, reason="set OPENJ9_TREE to a built tree")
@pytest.mark.jdks("openj9")
def test_openj9_with_the_debug_files_of_its_build(jvmscope, jdk):
    (built,) = Path(os.environ["OPENJ9_TREE"]).glob("build/*/jdk")
    checks = checks_of(jvmscope, jdk.home, "--lib-path", built)
    (key,) = [key for key in checks if re.fullmatch(r"lines:.*/libj9vm29\.so", key)]
    assert checks[key]["detail"].endswith("/libj9vm29.debuginfo")
    found = checks[key.replace("lines", "source")]["detail"].partition("such as ")[2]
    assert Path(found).is_file()


def test_each_lack_of_a_made_up_jdk(jvmscope, tmp_path):
    def verdicts(*options):
        checks = checks_of(jvmscope, home, *options)
        return [checks[f"{kind}:lib/server/libjvm.so"] for kind in ("symbols", "lines", "source")]

    def objcopy(*arguments):
        subprocess.run(["objcopy", *arguments], check=True)

    home = tmp_path / "j[d]k"
    library, debug = home / "lib/server/libjvm.so", home / "lib/server/libjvm.debuginfo"
    library.parent.mkdir(parents=True)
    (home / "release").write_text('IMPLEMENTOR="Eclipse Adoptium"\nSOURCE=".:git:1a2b3c"\n')
    built = shipped.library(f"-fdebug-prefix-map={PROGRAMS}=/built/here")
    objcopy("--only-keep-debug", built, debug)
    objcopy("--strip-all", f"--add-gnu-debuglink={debug}", built, library)
    assert [it["ok"] for it in verdicts("--source-path", PROGRAMS)] == [True, True, True]

    symbols, lines, source = verdicts()
    assert symbols["ok"] and str(debug) in lines["detail"]
    assert "/built/here/shipped.c was not found" in source["detail"]
    assert re.search("1a2b3c.*--source-path", source["remedy"])

    shutil.copy(programs.jni_library("crasher"), debug)
    assert f"{debug} belongs to another build" in verdicts()[1]["detail"]
    debug.unlink()
    symbols, lines, _ = verdicts()
    assert "no symbols but its exports" in symbols["detail"] and "Temurin" in symbols["remedy"]
    assert "moved them to libjvm.debuginfo" in lines["detail"]
    debug.with_suffix(".diz").write_bytes(b"PK")
    assert "unzip" in verdicts()[1]["remedy"]

    shutil.copy(built, library.with_name("libj9vm29.so"))
    assert "--enable-ddr" in checks_of(jvmscope, home)["jdk.ddr"]["remedy"]


def test_bad_subjects(jvmscope, launch, tmp_path):
    never_a_pid = Path("/proc/sys/kernel/pid_max").read_text().strip()
    for subject, message in [
        (tmp_path, "no JDK"),
        (tmp_path / "x", "no such file"),
        (never_a_pid, "no such process"),
        (0, "no process"),
    ]:
        result = jvmscope.run("doctor", subject, "--json", expect=NO_ANSWER)
        assert message in result.stderr and result.stdout == ""
    (tmp_path / "empty").touch()
    assert "ulimit -c" in checks_of(jvmscope, tmp_path / "empty")["core.whole"]["remedy"]
    shell = launch.command(DEBIAN, ["sh", "-c", "echo READY; read line"])
    shell.wait_ready()
    assert "has no JVM" in checks_of(jvmscope, shell.pid)["jvm"]["detail"]
