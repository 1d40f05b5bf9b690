"""Chooses the JVMs that a test runs on."""

from typing import Any

import pytest

from support import jdks


def jdk_param(jdk: jdks.Jdk, *values: object, suffix: str = "", full: bool = False) -> Any:
    """A pytest parameter set that starts with `jdk`, and is visibly skipped if that is missing."""
    marks = [pytest.mark.skipif(not jdk.installed, reason=f"no JDK {jdk.name}: {jdk.remedy}")]
    if full:
        marks.append(pytest.mark.full)
    return pytest.param(jdk, *values, id=f"jdk{jdk.name}{suffix}", marks=marks)


def jdk_params(*names: str, since: int = 0, vm: str | None = None) -> list[Any]:
    """The JVMs that have one of `names`, are release `since` or later, and are a `vm`."""
    return [
        jdk_param(jdk)
        for jdk in jdks.ALL
        if (not names or jdk.is_one_of(*names))
        and (jdk.version >= since or not jdk.version)
        and vm in (None, jdk.vm)
    ]


def collector_params() -> list[Any]:
    """(jdk, flags) for each collector of each HotSpot release."""
    return [
        jdk_param(jdk, flags, suffix=f"-{name}")
        for jdk in jdks.ALL
        for name in jdks.COLLECTORS
        if (flags := jdk.collector(name))
    ]
