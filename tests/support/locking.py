"""The collectors, locking modes and header layouts that bear on locks and virtual threads."""

from typing import Any

from support import jdks
from support.params import jdk_param

_UNLOCK = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
_MODES = {
    "biased": ((8, 11, 17), ["-XX:+UseBiasedLocking", "-XX:BiasedLockingStartupDelay=0"]),
    "unbiased": ((8, 11), ["-XX:-UseBiasedLocking"]),
    "heavy": ((21, 25), ["-XX:LockingMode=0"]),
    "legacy": ((24, 25), ["-XX:LockingMode=1"]),
    "lightweight": ((21, 22), ["-XX:LockingMode=2"]),
    "table": ((25,), ["-XX:+UseObjectMonitorTable"]),
    "compact": ((24, 25), ["-XX:+UseCompactObjectHeaders"]),
}
_QUICK = {(8, "biased"), (21, "lightweight"), (21, "z"), (21, "shenandoah"), (25, "compact")}
_QUICK |= {(25, "z-generational")}


def lock_params(since: int = 0) -> list[Any]:
    """(jdk, flags) for each collector and locking mode of HotSpot. Most need --full."""
    params = []
    for jdk in (jdk for jdk in jdks.ALL if jdk.is_hotspot and jdk.version >= since):
        choices = {name: jdk.collector(name) for name in jdks.COLLECTORS}
        for name, (versions, flags) in _MODES.items():
            choices[name] = [*_UNLOCK, *flags] if jdk.version in versions else None
        params += [
            jdk_param(jdk, chosen, suffix=f"-{name}", full=(jdk.version, name) not in _QUICK)
            for name, chosen in choices.items()
            if chosen
        ]
    return params
