"""Containers and private mounts, made with unshare(1). Nothing outside them is changed."""

import functools
import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from support import programs, shipped
from support.jdks import Jdk
from support.jvm import Jvm, Launcher, java_command

_AS_ROOT = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
UNSHARE = ["/usr/bin/unshare", *_AS_ROOT, "--mount"]
_NEW_PIDS = ["--pid", "--fork", "--kill-child"]

_NEW_ROOT = """
set -e
PATH=/usr/sbin:/usr/bin:/sbin:/bin
mkdir root && mount -t tmpfs none root
mkdir root/jdk root/app root/work root/proc root/tmp root/old
for name in usr etc dev bin sbin lib lib64; do
    if [ -L /$name ]; then cp -P /$name root
    else mkdir root/$name; mount --rbind /$name root/$name; fi
done
mount --rbind {jdk} root/jdk
cp {classes}/*.class {library} root/app
mount --bind . root/work
mount -t proc proc root/proc
"""
_ENTER = {
    "pivot_root": "cd root && pivot_root . old && umount -l /old && cd /work && exec {command}",
    "chroot": "exec chroot root env -C /work {command}",
}


@functools.cache
def _works() -> bool:
    command = [*UNSHARE, *_NEW_PIDS, "--mount-proc", "true"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


needed = pytest.mark.skipif(not _works(), reason="unshare may not make namespaces here")


def start_contained(
    launch: Launcher,
    jdk: Jdk,
    enter: str = "pivot_root",
    under: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> Jvm:
    """Shipped in a root of its own, with /jdk and /app. It is pid 1, or else `under` that."""
    options = java_command(jdk, "Shipped", "interpreted", flags=flags, class_path="/app")[1:]
    command = shlex.join([*under, "/jdk/bin/java", *options, "/app/libshipped.so"])
    paths = {"jdk": jdk.home, "classes": programs.classes("Shipped"), "library": shipped.library()}
    script = _NEW_ROOT.format(**{name: shlex.quote(str(path)) for name, path in paths.items()})
    script += _ENTER[enter].format(command=command)
    jvm = launch.command(jdk, [*UNSHARE, *_NEW_PIDS, "sh", "-c", script])
    jvm.wait_ready()
    for _ in range(2 if under else 1):
        jvm.pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
    jvm.wait_idle()
    return jvm


def as_its_root(pid: int) -> list[str]:
    """What to put before a command to give it root's rights over a container, outside of it."""
    user = ["/usr/bin/nsenter", f"--target={pid}", "--user", "--preserve-credentials", "--"]
    return user if _AS_ROOT else []


def entering(pid: int) -> list[str]:
    """What to put before a command to run it inside a process's container."""
    user = ["--user", "--preserve-credentials"] if _AS_ROOT else []
    return ["nsenter", f"--target={pid}", *user, "--mount", "--pid", "--"]


def after(script: str, reaching: int | None = None) -> list[str]:
    """What to put before a command to have a script change the mounts that it alone sees.

    A new user namespace would put every process out of its reach, so it can share that of one.
    """
    unshare = [*as_its_root(reaching), "/usr/bin/unshare", "--mount"] if reaching else UNSHARE
    return [*unshare, "/bin/sh", "-ec", f'PATH=/usr/bin:/bin; {script}; exec "$@"', "sh"]


def with_kernel_settings(
    directory: Path, settings: Mapping[str, str], reaching: int | None = None
) -> list[str]:
    """As `after`: the command sees made-up files under /proc/sys/kernel."""
    for name, value in settings.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(f"{value}\n")
    return after(f"mount --bind {shlex.quote(str(directory))} /proc/sys/kernel", reaching)


# Without these capabilities, as for most users, a deleted file cannot be opened through /proc.
_DROP = ["/usr/bin/setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
WITHOUT_MAP_FILES = [] if _AS_ROOT else _DROP
