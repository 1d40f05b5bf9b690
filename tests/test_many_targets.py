"""`why` on several targets says of each what it says of that target alone."""

import os

import pytest

from support.jdks import DEBIAN
from support.product import PARTIAL


def sleeper(launch, *flags):
    jvm = launch(DEBIAN, "Sleeper", flags=flags)
    jvm.wait_idle()
    return jvm


def test_a_group_keeps_a_later_members_unchecked_areas(jvmscope, launch):
    whole, lacking = sleeper(launch).pid, sleeper(launch, "-XX:-UsePerfData").pid
    alone = jvmscope.json("why", lacking, expect=PARTIAL)["not_checked"]
    (group,) = jvmscope.json("why", whole, lacking, expect=PARTIAL)["groups"]
    assert alone and group["not_checked"] == [{**it, "targets": [str(lacking)]} for it in alone]
    text = jvmscope.run("why", whole, lacking, expect=PARTIAL).stdout
    assert f"No problem found.\n\nNot checked in {lacking}: heap (" in text
    assert "Not checked" not in jvmscope.run("why", whole, sleeper(launch).pid).stdout


@pytest.mark.kernel_core
def test_a_group_keeps_a_later_members_warnings(jvmscope, launch):
    whole, cut = sleeper(launch).core(), sleeper(launch).core()
    os.truncate(cut, cut.stat().st_size - 4096)
    alone = jvmscope.json("why", cut)["warnings"]
    assert alone and jvmscope.json("why", whole, cut)["warnings"] == [f"{cut}: {alone[0]}"]
    assert f"warning: {cut}: {alone[0]}" in jvmscope.run("why", whole, cut).stderr
