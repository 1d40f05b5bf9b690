"""Runs the scripts of tests/editor."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

from support.jvm import PATIENCE_SECONDS
from support.paths import CACHE, ROOT

_SCRIPTS = ROOT / "tests" / "editor"


def run_node(
    script: str, node: Path | None = None, env: Mapping[str, str] | None = None, **settings: object
) -> None:
    program = node or shutil.which("node") or shutil.which(CACHE / "code-server/bin/node")
    if not program or not (_SCRIPTS / "node_modules").exists():
        pytest.skip("needs Node.js and its packages: run ./dev test --full")
    command = [str(program), str(_SCRIPTS / script), json.dumps(settings, default=str)]
    with subprocess.Popen(command, env=env, start_new_session=True) as process:
        try:
            assert process.wait(10 * PATIENCE_SECONDS) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # and whatever it has started
