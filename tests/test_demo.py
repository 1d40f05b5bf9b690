"""What ./dev demo shows."""

import os
import re
import subprocess

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.release

ARGUMENTS = r'.*\n\s+a = 1\b(.*)\n\s+b = "123"(.*)\n\s+c = 123\b(.*)\n\s+d = 1\b(.*)'


def test_demo_shows_a_call_a_deadlock_and_a_crash(jvmscope):
    command = [ROOT / "examples/demo.sh", jvmscope.path]
    env = {**jvmscope.env, "PATH": os.defpath}
    output = subprocess.check_output(command, env=env, text=True, timeout=240)
    _, interpreted, compiled, frame, deadlock, crash = output.split("\n$ jvmscope ")

    callee = re.search(r"interpreted +Example\.callee" + ARGUMENTS, interpreted)
    assert callee, interpreted
    assert "JVM_Sleep" in interpreted[: callee.start()]
    assert "JavaCalls::call" in interpreted[callee.end() :]

    callee = re.search(r"compiled C2 +Example\.callee" + ARGUMENTS, compiled)
    assert callee, compiled
    assert all("entry" in note for note in callee.groups())
    assert '"123"' in frame
    assert re.search(r"\bcall\b.*Thread\.sleep", frame)

    headline = deadlock.splitlines()[1]
    assert "deadlock" in headline.lower() and "(certain)" in headline
    assert '"deposit"' in deadlock and '"withdrawal"' in deadlock
    assert "memory that is not mapped" in crash and "Trouble.writeTo" in crash
