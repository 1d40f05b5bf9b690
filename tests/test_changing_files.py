"""Files that change while they are read, and outputs that would replace an input."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import shipped
from support.dap import Client
from support.gdb import Gdb
from support.jdks import DEBIAN
from support.paths import PROGRAMS, ROOT
from support.product import NO_ANSWER, PARTIAL, WHOLE

CHANGED = "shrank, changed or became unreadable while it was being read"


@pytest.fixture(scope="module")
def originals(jvmscope, module_launch):
    core = module_launch(DEBIAN, "Deep", 20, 100, 4).core()
    capture, packed = core.with_name("capture"), core.with_name("packed")
    jvmscope.run("capture", core, "--heap", "-o", capture)
    subprocess.run(["zstd", "-q1", capture, "-o", packed], check=True)
    return {"core": core, "capture": capture, "packed": packed}


@pytest.fixture
def copy_of(originals, tmp_path):
    def copy_of(kind):
        subprocess.run(["cp", "--sparse=always", originals[kind], tmp_path / kind], check=True)
        return tmp_path / kind

    yield copy_of
    for kind in originals:
        (tmp_path / kind).unlink(missing_ok=True)


def has_mapped(process, path):
    try:
        return str(path) in Path(f"/proc/{process.pid}/maps").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("kind", ["core", "capture", "packed"])
def test_cut_at_any_moment(jvmscope, copy_of, tmp_path, kind, full):
    """The command is stopped once it has mapped the file, or a little later."""
    chance, output, refused = random.Random(kind), tmp_path / "output", 0
    commands = [
        ["stack", "--locals"],
        ["histo"],
        ["hprof", "-o", output],
        ["capture", "-o", output],
    ]
    for attempt, (name, *options) in enumerate(commands * 50):
        if refused and attempt >= (100 if full else 4):
            break
        target = copy_of(kind)
        command = jvmscope.command(name, target, *options)
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=jvmscope.env, **pipes) as process:
            while process.poll() is None and not has_mapped(process, target):
                time.sleep(0.0001)
            time.sleep(chance.choice((0, chance.uniform(0, 0.01), chance.uniform(0, 0.1))))
            process.send_signal(signal.SIGSTOP)
            os.truncate(target, chance.choice((0, chance.randrange(target.stat().st_size))))
            process.send_signal(signal.SIGCONT)
            said = process.communicate(timeout=60)[1]
        assert process.returncode in (WHOLE, NO_ANSWER, PARTIAL), said
        assert (f"{target} {CHANGED}" in said) == (process.returncode != WHOLE), said
        refused += process.returncode == NO_ANSWER
        output.unlink(missing_ok=True)
    assert refused


@pytest.fixture(scope="module")
def client(jvmscope, tmp_path_factory):
    program, library = tmp_path_factory.mktemp("client") / "client", jvmscope.library
    sanitized = "libasan" in subprocess.check_output(["readelf", "-d", library], text=True)
    flags = [f"-I{ROOT}/include", f"-Wl,-rpath,{library.parent}"]
    flags += ["-fsanitize=address,undefined"] * sanitized
    source = PROGRAMS / "shrinking_client.c"
    subprocess.run(["cc", *flags, source, library, "-o", program], check=True)
    return program


def run_client(jvmscope, client, core, file, how):
    command = ["/usr/bin/prlimit", "--core=0", client, core, file, how]
    result = subprocess.run(
        command, env=jvmscope.env, cwd=file.parent, capture_output=True, text=True, check=False
    )
    assert result.stdout.startswith(f"{file} {CHANGED}"), result.stderr
    return result.returncode


@pytest.mark.parametrize("how, status", [("handle", signal.SIGBUS), ("die", -signal.SIGBUS)])
def test_a_client_is_told_and_keeps_its_own_signals(jvmscope, client, copy_of, how, status):
    core = copy_of("core")
    assert run_client(jvmscope, client, core, core, how) == status


def test_library_of_a_core_is_cut(jvmscope, client, launch, tmp_path):
    library = Path(shutil.copy(shipped.library(), tmp_path))
    core = shipped.start(launch, DEBIAN, library).core()
    assert run_client(jvmscope, client, core, library, "handle") == signal.SIGBUS


@pytest.mark.parametrize(
    "change", ["truncate -s 4096 {core}", "cp {original} {core}"], ids=["cut", "rewritten"]
)
def test_gdb_goes_on(jvmscope, originals, copy_of, change):
    core = copy_of("core")
    change = f"shell {change.format(core=core, original=originals['core'])}"
    before, _, after, alive = Gdb(jvmscope).batch(
        [DEBIAN.tool("java"), core], "jvm stack", change, "jvm stack", "print 6 * 7"
    )
    assert "Deep.descend" in before
    assert CHANGED in after and "Deep.descend" not in after
    assert "42" in alive


def test_dap_goes_on(jvmscope, originals, copy_of):
    core, client = copy_of("capture"), Client(jvmscope)
    client.start(core=str(core))
    assert client.ask("threads")["threads"]
    shutil.copy(originals["capture"], core)
    assert CHANGED in client.refusal("threads")
    client.ask("disconnect")
    assert client.close() == 0


def test_library_of_a_live_jvm_is_cut(jvmscope, launch, tmp_path):
    """Its symbols lie past what is loaded, so the JVM does not notice."""
    library = Path(shutil.copy(shipped.library(), tmp_path))
    client = Client(jvmscope)
    client.start("attach", pid=shipped.start(launch, DEBIAN, library).pid)
    os.truncate(library, library.stat().st_size - 1000)
    assert client.frame("worker", "Shipped.")
    while f"{library} {CHANGED}" not in client.event("output")["output"]:
        pass
    assert client.close() == 0


def test_a_core_that_is_replaced_or_deleted_stays_as_it_was(jvmscope, copy_of):
    core = copy_of("core")
    before, _, after = Gdb(jvmscope).batch(
        [DEBIAN.tool("java"), core], "jvm locks", f"shell rm {core}; touch {core}", "jvm locks"
    )
    assert "No deadlock" in before and after == before


@pytest.mark.parametrize("command", ["hprof", "capture"])
@pytest.mark.parametrize("kind", ["capture", "packed"])
def test_no_output_replaces_the_target(jvmscope, originals, copy_of, tmp_path, command, kind):
    target = copy_of(kind)
    (hard := tmp_path / "hard").hardlink_to(target)
    (soft := tmp_path / "soft").symlink_to(target)
    (tmp_path / "here").symlink_to(".")
    for given, output, *force in (
        (target, target, "--force"),
        (target, target),
        (target, f"here/{kind}", "--force"),
        (soft, target, "--force"),
        (target, soft, "--force"),
        (target, hard, "--force"),
    ):
        result = jvmscope.run(command, given, "-o", output, *force, expect=NO_ANSWER, cwd=tmp_path)
        assert "is being read" in result.stderr and "--force" not in result.stderr
    assert target.read_bytes() == originals[kind].read_bytes()


@pytest.mark.parametrize("command", ["hprof", "capture"])
def test_no_output_replaces_a_file_that_the_target_maps(
    jvmscope, launch, tmp_path, command, source
):
    library = Path(shutil.copy(shipped.library(), tmp_path))
    target = shipped.start(launch, DEBIAN, library).target(source)
    result = jvmscope.run(command, target, "-o", library, "--force", expect=NO_ANSWER)
    assert "is being read" in result.stderr
    assert library.read_bytes() == shipped.library().read_bytes()
