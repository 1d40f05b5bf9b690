"""Compiles tests/programs on first use. Results are kept in build/ until a source changes."""

import fcntl
import functools
import hashlib
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from support.jdks import DEBIAN, Jdk
from support.paths import BUILD, PROGRAMS

# Programs in here use APIs newer than Java 8, so the JDK under test compiles them.
MODERN = PROGRAMS / "modern"
_QUICK_JAVAC = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Xshare:auto"]


def is_modern(program: str) -> bool:
    return (MODERN / f"{program}.java").exists()


def classes(program: str, jdk: Jdk = DEBIAN, debug: bool = True) -> Path:
    """The class path of a program. Without `debug` it has lines but no variable tables."""
    compiler = jdk if is_modern(program) else DEBIAN
    source = (MODERN if is_modern(program) else PROGRAMS) / f"{program}.java"
    release = compiler.version if compiler.machine else compiler.name
    return built(
        f"{program}-{release}{'-g' if debug else ''}",
        lambda output: javac([source], output, jdk if is_modern(program) else None, debug),
    )


def javac(
    sources: Sequence[Path],
    output: Path,
    jdk: Jdk | None = None,
    debug: bool = True,
    class_path: str = ".",
) -> None:
    """Compiles for `jdk` with its preview features, or for every JDK. Harness is in scope."""
    language = ["--release", "8"]
    if jdk:
        language = ["--release", str(jdk.version), "--enable-preview"] if jdk.version > 11 else []
    _compile(
        (jdk or DEBIAN).tool("javac"),
        *_QUICK_JAVAC,
        *language,
        "-g" if debug else "-g:source,lines",
        *("-cp", class_path),
        *("-encoding", "UTF-8", "-sourcepath", f"{PROGRAMS}:{MODERN}", "-d", output),
        *sources,
    )


def jni_library(name: str, flags: Sequence[str] = ("-O1", "-g"), compiler: str = "cc") -> Path:
    """lib`name`.so, built from tests/programs/`name`.c."""
    return _native(name, f"lib{name}.so", compiler, flags, ("-shared", "-fPIC"))


def executable(name: str, flags: Sequence[str] = ("-O1", "-g"), compiler: str = "cc") -> Path:
    """The program `name`, built from tests/programs/`name`.c."""
    return _native(name, name, compiler, flags, ())


def _native(name: str, file: str, compiler: str, flags: Sequence[str], kind: Sequence[str]) -> Path:
    include = DEBIAN.home / "include"

    def build(output: Path) -> None:
        _compile(
            *(compiler, *kind, "-pthread", "-D_GNU_SOURCE", f"-I{include}", f"-I{include}/linux"),
            *(f"{PROGRAMS}/{name}.c", *flags, "-o", f"{output}/{file}"),
        )

    # -agentpath would take "=" for the end of the path.
    variant = "".join(flags).replace("/", "_").replace("=", "-")
    return built(f"{file}-{compiler}{variant}", build) / file


def _compile(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")


@functools.cache
def _sources_digest() -> str:
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for path in sorted(PROGRAMS.rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def built(name: str, build: Callable[[Path], None]) -> Path:
    """Runs `build` on an empty directory unless that is up to date with tests/programs."""
    return built_once(BUILD / "programs" / name, _sources_digest(), build)


def built_once(output: Path, recipe: str, build: Callable[[Path], None]) -> Path:
    """Runs `build` on an emptied `output` unless `recipe` made that. Parallel callers wait."""
    output.parent.mkdir(parents=True, exist_ok=True)
    with (output.parent / f"{output.name}.stamp").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != recipe or not output.exists():
            stamp.truncate(0)
            shutil.rmtree(output, ignore_errors=True)
            output.mkdir()
            build(output)
            stamp.write(recipe)
    return output
