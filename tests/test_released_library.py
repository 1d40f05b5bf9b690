"""The library's promise to programs that were built against a release."""

import re
import shutil
import subprocess

import pytest

from support import abi
from support.jdks import DEBIAN
from support.paths import ROOT
from support.releases import RELEASES, Release

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.version)
FIRST = RELEASES[0]


@pytest.fixture(scope="module")
def library(jvmscope):
    return jvmscope.library


def test_exactly_the_declared_functions_are_exported_with_a_version(library):
    exported = abi.exported_functions(library)
    assert exported.keys() == abi.declared_functions(ROOT / "include"), "see libjvmscope.map"
    assert all(node.startswith("JVMSCOPE_") for node in exported.values())


@each_release
def test_released_nodes_never_change(release, library):
    released = abi.exported_functions(release.library)
    nodes = set(released.values())
    assert f"JVMSCOPE_{release.version}" in nodes
    exported = abi.exported_functions(library)
    assert {name: node for name, node in exported.items() if node in nodes} == released


@each_release
def test_abidiff_finds_no_break(release, library, tmp_path):
    # The types of a debug build are mostly private.
    subprocess.run(["strip", "-o", tmp_path / "stripped.so", library], check=True)
    for report in (
        abi.symbol_breaks(release.library, tmp_path / "stripped.so"),
        abi.type_breaks(release.source / "include", ROOT / "include", tmp_path),
    ):
        assert not report, report


@each_release
def test_released_clients_run(release, jvmscope, library, launch, tmp_path):
    """test_released_answers.py does the same with the largest client, the released command."""
    sanitized = "libasan" in subprocess.check_output(["readelf", "-d", library], text=True)
    flags = [f"-I{release.source}/include", *["-fsanitize=address,undefined"] * sanitized]
    env = jvmscope.env | {"LD_LIBRARY_PATH": str(library.parent)}
    pid = launch(DEBIAN, "Sleeper", mode="interpreted").pid

    def run(name):
        source = release.source / name
        subprocess.run(["cc", *flags, source, release.library], cwd=tmp_path, check=True)
        return subprocess.check_output(["./a.out", str(pid)], cwd=tmp_path, env=env, text=True)

    assert "\n    n = 42 (live)\n" in run("examples/java_stacks.c")
    assert run("tests/programs/capture_client.c").count(": depth 3, ") == 3


def breaks_after(tmp_path, *edits):
    changed = shutil.copytree(FIRST.source / "include", tmp_path / "include")
    for header, pattern, replacement in edits:
        path = changed / "jvmscope" / header
        text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.DOTALL)
        assert count == 1
        path.write_text(text)
    return abi.type_breaks(FIRST.source / "include", changed, tmp_path)


def appended(header, tag, text):
    return header, rf"({tag} \{{.*?\n)\}}", rf"\1{text}\n}}"


GROWTH = [
    appended("locks.h", "struct jvmscope_locks", "bool in_padding; const char *beyond;"),
    appended("stack.h", "struct jvmscope_thread_options", "const char *more;"),
    appended("stack.h", "enum jvmscope_frame_kind", "JVMSCOPE_FRAME_NEW,"),
]
BREAKS = {
    "member-inserted": ("locks.h", "bool owner_unknown;", "bool first, owner_unknown;"),
    "member-retyped": ("locks.h", "size_t deadlock_count", "unsigned deadlock_count"),
    "member-renamed": ("locks.h", "bool checked", "bool followed"),
    "option-in-padding": appended("heap.h", "struct jvmscope_hprof_options", "bool more;"),
    "error-grown": appended("base.h", "struct jvmscope_error", "long more;"),
    "enumerator-inserted": ("stack.h", "JVMSCOPE_FRAME_STUB,", "NEW, JVMSCOPE_FRAME_STUB,"),
    "flag-moved": ("value.h", "1 << 7", "1 << 8"),
    "parameter-retyped": ("session.h", "uint64_t max_bytes", "uint32_t max_bytes"),
    "parameter-added": ("session.h", "uint64_t max_bytes", "uint64_t max_bytes, int more"),
    "result-retyped": ("stack.h", "int jvmscope_frame_line", "long jvmscope_frame_line"),
    "callback-changed": ("base.h", "uint64_t done, ", ""),
    "function-removed": ("stack.h", r"int jvmscope_frame_bci\(.*?;", ""),
}


def test_the_judge_of_types_allows_growth(tmp_path):
    assert breaks_after(tmp_path, *GROWTH) == ""


@pytest.mark.parametrize("name", BREAKS)
def test_the_judge_of_types_sees_a_break_beside_growth(name, tmp_path):
    assert "jvmscope_" in breaks_after(tmp_path, *GROWTH, BREAKS[name])


def test_missing_history_is_a_failure():
    with pytest.raises(LookupError, match="git fetch --unshallow"):
        Release("0.0", "1" * 40, "").product()
