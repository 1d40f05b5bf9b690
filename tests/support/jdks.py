"""The JVMs under test, and how to ask each for the same behaviour."""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import cpus, guest
from support.paths import CACHE

# On HotSpot, "baseline" is C1 and "optimized" is C2.
MODES = ("interpreted", "baseline", "optimized")

_COLLECTORS_SINCE = {
    "serial": (8, ["-XX:+UseSerialGC"]),
    "parallel": (8, ["-XX:+UseParallelGC"]),
    "g1": (8, ["-XX:+UseG1GC"]),
    "shenandoah": (17, ["-XX:+UseShenandoahGC"]),
    "z": (11, ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"]),
    "z-generational": (
        21,
        ["-XX:+UseZGC", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+ZGenerational"],
    ),
}
_LAST_WITH_SINGLE_GENERATION_Z = 23
COLLECTORS = tuple(_COLLECTORS_SINCE)


@functools.cache
def dumps_on_sigusr2(home: Path) -> bool:
    """Older releases of OpenJ9 lack that event."""
    command = [str(home / "bin/java"), "-Xint", "-Xdump:system:events=user2", "-version"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@dataclass(frozen=True)
class Jdk:
    name: str
    vm: str
    version: int
    home: Path
    remedy: str
    # Runs only the tests that support/jdk_choice.py chooses, under --full, unless --jdk names it.
    interim: bool = False
    machine: guest.Machine | None = None  # the emulated one that it runs on
    own_flags: tuple[str, ...] = ()

    @property
    def installed(self) -> bool:
        needed = [self.tool("java"), self.tool("javac"), *([guest.PRODUCT] if self.machine else [])]
        return all(path.exists() for path in needed)

    @property
    def cpu(self) -> cpus.Cpu:
        return cpus.AARCH64 if self.machine else cpus.X86_64

    def is_one_of(self, *names: str) -> bool:
        """An emulated one also answers to the name of the same release on the host."""
        return self.name in names or (bool(self.machine) and str(self.version) in names)

    @property
    def is_hotspot(self) -> bool:
        return self.vm == "hotspot"

    def tool(self, name: str) -> Path:
        if self.machine and name != "java":
            return BY_NAME[str(self.version)].tool(name)
        return self.home / "bin" / name

    def small_footprint(self) -> list[str]:
        """Flags that keep a core small and its JVM quick to start. Later flags override them."""
        if not self.is_hotspot:
            return ["-Xmx64m", "-Xshareclasses:none", "-XX:codecachetotal=32m", "-Xmcrs8m"]
        return [
            "-Xms16m",
            "-Xmx64m",
            "-XX:ReservedCodeCacheSize=32m",
            "-XX:CompressedClassSpaceSize=32m",
            *self.own_flags,
        ]

    def dies_on_abort(self) -> list[str]:
        """Flags that leave SIGABRT to the kernel, which then writes a core."""
        return [] if self.is_hotspot else ["-XX:-HandleSIGABRT"]

    def dumps_on_request(self) -> list[str]:
        """Flags for Jvm.agent_core and Jvm.javacore. A javacore's native stacks take too long."""
        if self.is_hotspot:
            return []
        request = "request=exclusive+prepwalk"
        system = f"-Xdump:system:events=user2,{request},file=dump.%seq.dmp"
        javacores = ["-Xdump:java:none", f"-Xdump:java:events=user,{request}"]
        return [system, *javacores] if dumps_on_sigusr2(self.home) else javacores

    def execution(self, mode: str, classes: str, inline: bool = True) -> list[str]:
        """Flags that run the classes whose names start with `classes` in one of MODES.

        Compilation blocks the caller, so a method is compiled once Harness.WARM_UP calls have
        returned. All other classes stay interpreted and are never inlined.
        """
        if mode == "interpreted":
            return ["-Xint"]
        if self.is_hotspot:
            return _hotspot_compiler_flags(mode, classes, inline)
        level = {"baseline": "cold", "optimized": "hot"}[mode]
        inlining = "dontInline={Harness.*}" if inline else "disableInlining"
        limit = f"limit={{{classes}*}}"
        return [f"-Xjit:{limit},count=1000,optLevel={level},disableAsyncCompilation,{inlining}"]

    def collector(self, name: str) -> list[str] | None:
        """HotSpot's flags for one of COLLECTORS, or None if this JDK does not have it."""
        since, flags = _COLLECTORS_SINCE[name]
        if not self.is_hotspot or self.version < since:
            return None
        if name == "z" and self.version > _LAST_WITH_SINGLE_GENERATION_Z:
            return None
        return list(flags)


def _hotspot_compiler_flags(mode: str, classes: str, inline: bool) -> list[str]:
    tier = {
        "baseline": ["-XX:TieredStopAtLevel=1"],
        "optimized": ["-XX:-TieredCompilation", "-XX:CompileThreshold=2000"],
    }[mode]
    commands = ["quiet", f"compileonly,{classes}*::*", "dontinline,Harness::*"]
    # JDK 8 inlines only what it may compile, so objects would escape into this.
    commands.append("compileonly,java.lang.Object::<init>")
    if not inline:
        commands.append(f"dontinline,{classes}*::*")
    return ["-Xbatch", *tier, *(f"-XX:CompileCommand={command}" for command in commands)]


def _conda_forge(version: int, interim: bool = False) -> Jdk:
    prefix = CACHE / f"jdk{version}"
    home = prefix if version == 8 else prefix / "lib" / "jvm"
    remedy = f"install micromamba, then run ./dev test{' --full' if interim else ''}"
    return Jdk(str(version), "hotspot", version, home, remedy, interim)


def _arm64(version: int, machine: guest.Machine, *flags: str) -> Jdk:
    home = guest.DEBIAN_ROOT / f"usr/lib/jvm/java-{version}-openjdk-arm64"
    # A core has to be copied out of its machine, and half of it would be the JDK's own files.
    flags += ("-XX:+UnlockDiagnosticVMOptions", "-XX:-DumpPrivateMappingsInCore")
    remedy = "install micromamba, then run ./dev test"
    return Jdk(f"arm{version}", "hotspot", version, home, remedy, True, machine, flags)


def _other() -> list[Jdk]:
    """Any HotSpot, for trying the suite on it with --jdk other."""
    if not (home := os.environ.get("HOTSPOT_HOME")):
        return []
    remedy = "set HOTSPOT_HOME to a JDK"
    return [Jdk("other", "hotspot", _release_version(Path(home)), Path(home), remedy, True)]


def _openj9() -> Jdk:
    home = Path(os.environ.get("OPENJ9_HOME") or CACHE / "openj9")
    remedy = "set OPENJ9_HOME to an OpenJ9 JDK, such as IBM Semeru"
    return Jdk("openj9", "openj9", _release_version(home), home, remedy)


def _release_version(home: Path) -> int:
    """The feature release that a JDK's `release` file names, or 0 without one."""
    release = home / "release"
    for line in release.read_text().splitlines() if release.exists() else []:
        if line.startswith("JAVA_VERSION="):
            number = line.split('"')[1].removeprefix("1.")
            return int(number.replace("-", ".").split(".")[0])
    return 0


DEBIAN = Jdk("17", "hotspot", 17, Path("/usr/lib/jvm/java-17-openjdk-amd64"), "run ./dev test")
OPENJ9 = _openj9()
ALL = (
    *(_conda_forge(8), _conda_forge(11), DEBIAN, _conda_forge(21), _conda_forge(25), OPENJ9),
    *(_conda_forge(version, interim=True) for version in (20, 22, 23, 24)),
    *(_arm64(11, guest.PLAIN), _arm64(17, guest.PLAIN), _arm64(21, guest.SIGNING)),
    _arm64(25, guest.SIGNING_16K, "-XX:UseBranchProtection=pac-ret"),
    *_other(),
)
BY_NAME = {jdk.name: jdk for jdk in ALL}
