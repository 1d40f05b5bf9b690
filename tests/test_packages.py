"""jvmscope as users install it. Nothing here touches this machine's own installation."""

import os
import re
import shutil
import subprocess

import pytest

from support import namespaces
from support.jdks import DEBIAN
from support.paths import ROOT
from support.scripts import check_documented_script, documented_script

pytestmark = pytest.mark.release

CLEAN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"}
BACKTRACE = ["gdb", "-nx", "-batch", "-ex", "thread apply all bt", str(DEBIAN.tool("java"))]


def output(*command, **options):
    options = {"env": CLEAN, "cwd": "/", **options}
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout[-2000:]}\n{result.stderr}"
    return result.stdout


def check_stack(text):
    assert re.search(r"Sleeper\.work\(int\).*\n +n = 42\n", text)


def check_backtrace(text):
    assert re.search(r"Sleeper\.work \(n=42\)", text)


@pytest.fixture(scope="module")
def build(jvmscope):
    directory = jvmscope.path.parents[1]
    if not (directory / "cmake_install.cmake").exists():
        pytest.skip("JVMSCOPE is not in a build directory, so there is nothing to pack")
    return directory


@pytest.fixture(scope="module")
def core(module_launch):
    return module_launch(DEBIAN, "Sleeper", mode="interpreted").core()


def in_namespace(script, *arguments):
    return output(*namespaces.UNSHARE, "sh", "-ec", script, "sh", *arguments)


def packed(build, target, pattern):
    output("cmake", "--build", build, "--target", target, env=os.environ)
    return max((build / "packages").glob(pattern), key=os.path.getmtime)


@pytest.fixture(scope="module")
def deb(build):
    return packed(build, "package", "*.deb")


@pytest.fixture(scope="module")
def unpacked(build, tmp_path_factory):
    """The tarball, in a directory that will be the root of a machine with nothing else."""
    root = tmp_path_factory.mktemp("bare")
    (root / "opt").mkdir()
    output("tar", "-xf", packed(build, "tarball", "*.tar.gz"), "-C", root / "opt", "--strip=1")
    return root


def test_deb_depends_on_all_that_it_loads(build, deb):
    depends = output("dpkg-deb", "--field", deb, "Depends", "Recommends")
    library = output("strings", build / "lib/libjvmscope.so")
    lazy = set(re.findall(r"(?m)^(lib[a-z]+)\.so\.(\d+)$", library))
    lazy -= {("libm", "6"), ("libjvmscope", "0")}  # part of libc6, and itself
    assert ("libarchive", "13") in lazy
    for name in "libjansson4", "libzydis4", *map("".join, lazy):
        assert name in depends


def with_deb(deb, tmp_path, commands, *arguments):
    """Runs the commands where the .deb is installed and the checkout is hidden."""
    if os.geteuid():
        pytest.skip("installing the .deb, even into an overlay, needs root")
    script = """
        mount -t tmpfs none "$1"
        for top in usr var etc; do
            mkdir "$1/$top" "$1/$top.work"
            mount -t overlay none -o "lowerdir=/$top,upperdir=$1/$top,workdir=$1/$top.work" "/$top"
        done
        mount -t tmpfs none "$2"
        dpkg --no-triggers --install "$1.deb" >/dev/null
        shift 2
    """
    (tmp_path / "changes").mkdir()
    shutil.copy(deb, tmp_path / "changes.deb")
    return in_namespace(script + commands, tmp_path / "changes", ROOT, *arguments)


@namespaces.needed
def test_deb(deb, core, tmp_path):
    commands = """
        core=$1
        shift
        test -e /usr/share/zsh/vendor-completions/_jvmscope
        test -e /usr/share/bash-completion/completions/jvmscope
        test -e /usr/share/man/man1/jvmscope.1.gz
        test -e /usr/share/doc/jvmscope/schema.json
        /usr/bin/jvmscope stack "$core" --locals
        /usr/bin/jvmscope "$@" "$core"
    """
    text = with_deb(deb, tmp_path, commands, core, *BACKTRACE)
    check_stack(text)
    check_backtrace(text)


@pytest.mark.full
@namespaces.needed
def test_documented_script_with_the_deb(deb, launch, tmp_path):
    core = launch(DEBIAN, "Scripted", mode="interpreted").core()
    text = with_deb(deb, tmp_path, '/usr/bin/python3 -c "$@"', documented_script(), core)
    check_documented_script(text)


def test_tarball_serves_python(unpacked, core):
    script = f"import jvmscope; print(jvmscope.open({str(core)!r}).thread('worker').frames)"
    env = {"PYTHONPATH": str(unpacked / "opt/share/jvmscope/python")}
    assert "Sleeper.work(int)" in output("/usr/bin/python3", "-c", script, env=env)


@namespaces.needed
def test_tarball_needs_nothing_of_the_machine(unpacked, core):
    (unpacked / "proc").mkdir(exist_ok=True)
    (unpacked / "tmp").mkdir()
    (unpacked / "core").touch()
    script = """
        mount --rbind /proc "$1/proc"
        mount --bind "$2" "$1/core"
        chroot "$1" /opt/bin/jvmscope stack /core --locals
        chroot "$1" /opt/bin/jvmscope capture /core -o /capture
        gzip -1 "$1/capture"
        chroot "$1" /opt/bin/jvmscope stack /capture.gz --locals
        mount -t tmpfs none "$1/proc"
        chroot "$1" /opt/bin/jvmscope capture /core -o /without-proc
        chroot "$1" /opt/bin/jvmscope stack /without-proc --locals
    """
    text = in_namespace(script, unpacked, core)
    check_stack(text)
    assert text.count("n = 42\n") == 3


def test_tarball_serves_gdb_with_its_own_libraries(unpacked, core, tmp_path):
    (tmp_path / "link").symlink_to(unpacked / "opt/bin/jvmscope")
    maps = "python print(open('/proc/self/maps').read())"
    text = output(tmp_path / "link", *BACKTRACE, core, "-ex", maps)
    check_backtrace(text)
    for library in "libZydis", "libjansson", "libdeflate":
        assert f"{unpacked}/opt/lib/jvmscope/{library}" in text
    assert "/libexec/" not in text


def test_tarball_has_the_licence_of_each_library(unpacked):
    licences = unpacked / "opt/share/doc/jvmscope/bundled"
    listed = re.findall(r"^(\S+): \S+=\S+$", (licences / "README").read_text(), re.MULTILINE)
    assert {"libc6", "libdw1", "libarchive13", "libiberty-dev"} <= set(listed)
    assert all((licences / f"{name}.copyright").stat().st_size for name in listed)
    assert (licences / "common-licenses/LGPL-3").exists()


@pytest.mark.full
def test_install_from_a_git_url(core, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    output("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    output("cmake", "-S", ".", "-B", "build", f"-DCMAKE_INSTALL_PREFIX={prefix}", cwd=clone)
    output("cmake", "--build", "build", "--parallel", "2", "--target", "install", cwd=clone)
    shutil.rmtree(clone)
    check_stack(output(prefix / "bin/jvmscope", "stack", core, "--locals"))
    check_backtrace(output(prefix / "bin/jvmscope", *BACKTRACE, core))


@pytest.fixture(scope="module")
def options(jvmscope):
    """Each command's options, as its help has them."""
    overview = jvmscope.run("--help").stdout
    helps = {
        name: jvmscope.run("help", name).stdout for name in re.findall(r"(?m)^  (\w+)", overview)
    }
    assert "capture" in helps
    return {
        name: set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text)) for name, text in helps.items()
    }


def test_man_page(build, options):
    page = build / "share/man/man1/jvmscope.1"
    command = ["groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rHY=0", page]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not result.stderr
    assert re.search(r"COMMANDS: It hangs\n   stack\b", result.stdout)
    for name, own in options.items():
        assert re.search(rf"(?m)^   {name}\b", result.stdout)
        assert all(option in result.stdout for option in own)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "core.1").touch()
    (tmp_path / "corner").mkdir()
    return tmp_path


def test_bash_completion(build, options, directory):
    def offers(*words):
        script = """source "$0"; COMP_WORDS=(jvmscope "$@"); COMP_CWORD=$#
                    _jvmscope; printf '%s\\n' "${COMPREPLY[@]}" """
        file = build / "share/bash-completion/completions/jvmscope"
        return set(output("bash", "-c", script, file, *words, cwd=directory).split())

    assert offers("") >= set(options)
    for name, own in options.items():
        assert offers(name, "--") == own
    assert offers("stack", "cor") == offers("capture", "1", "-o", "cor") == {"core.1", "corner"}
    assert offers("stack", "--sysroot", "cor") == {"corner"}
    assert offers("stack", "--color", "=", "a") == {"auto", "always"}
    assert offers("stack", "--thread", "") == set()


ZSH_DRIVER = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'show() { print -r -- "<<$BUFFER>>"; BUFFER= }; zle -N show; bindkey "^T" show'
zpty -w shell 'print REA""DY'
zpty -r shell seen '*READY*'
for line in "$@[2,-1]"; do
    zpty -w -n shell "$line"$'\t\C-T'
    zpty -r shell seen '*<<jvmscope*>>*'
    print -r -- "${${seen##*<<}%%>>*}"
done
zpty -d shell
"""


def test_zsh_completion(build, directory):
    expected = {
        "jvmscope capt": "jvmscope capture",
        "jvmscope stack core.": "jvmscope stack core.1",
        "jvmscope stack 1 --loc": "jvmscope stack 1 --locals",
        "jvmscope stack 1 --color=n": "jvmscope stack 1 --color=never",
        "jvmscope info 1 --sysroot cor": "jvmscope info 1 --sysroot corner/",
        "jvmscope capture 1 -o core.": "jvmscope capture 1 -o core.1",
    }
    functions = build / "share/zsh/site-functions"
    text = output("zsh", "-fc", ZSH_DRIVER, "zsh", functions, *expected, cwd=directory, timeout=60)
    assert [line.strip() for line in text.splitlines()] == list(expected.values())
