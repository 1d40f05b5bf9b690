"""The check of layers that ./dev lint runs has to see each kind of fault."""

import subprocess
import sys

import pytest

from support.paths import ROOT


@pytest.mark.parametrize(
    "name, line, complaint",
    [
        ("src/vm/a.c", '#include "native/native.h"', None),
        ("src/native/a.c", '#include "vm/vm.h"', "vm is not below native"),
        ("src/hotspot/a.c", '#include "openj9/j9.h"', "openj9 is not below hotspot"),
        ("src/api/a.c", '#include "hotspot/state.h"', "hotspot is not below api"),
        ("tools/run/a.c", '#include "cli/cli.h"', "cli is not below run"),
        ("tools/cli/a.c", '#include "target/target.h"', "target is not below cli"),
        ("src/vm/a.c", '#include "cpu/aarch64/aarch64.h"', "only a cpu folder"),
        ("src/hotspot/cpu/a.c", "X86_RBP /* rbp */", None),
        ("src/hotspot/stack/a.c", "X86_RBP", "X86_RBP belongs"),
        ("src/analysis/a.c", "/* in x30 */", "x30 belongs"),
        ("src/hotspot/a.c", r'code_is("\x8b\x37\x48\x8b\xc6\xc3")', "belongs"),
        ("tools/gdb/a.py", 'PC = "rip"', "rip belongs"),
    ],
)
def test_faults_are_seen(tmp_path, name, line, complaint):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(line)
    command = [sys.executable, ROOT / "scripts/check_layers.py", name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == bool(complaint)
    assert (complaint or "") in result.stderr
