"""The released commits, each built from the git history and kept between runs."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.paths import CACHE, ROOT
from support.product import Product
from support.programs import built_once

# Only its answers matter, so it is built in the quickest way.
_OPTIONS = ("-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O0")


@dataclass(frozen=True)
class Release:
    version: str
    commit: str
    jdks: str  # the names of those that it reads correctly

    @property
    def source(self) -> Path:
        return self._built() / "source"

    @property
    def library(self) -> Path:
        return self._built() / "build/lib/libjvmscope.so"

    def product(self) -> Product:
        product = Product()
        product.path = self._built() / "build/bin/jvmscope"
        product.follows_schema = False
        return product

    def _built(self) -> Path:
        # Even with a build in the cache, since the next machine will have none.
        if _run("git", "-C", ROOT, "cat-file", "-e", f"{self.commit}^{{commit}}").returncode:
            raise LookupError(
                f"release {self.version} is built from commit {self.commit}, which is not in the "
                f"git history of {ROOT}; run `git fetch --unshallow`, or test in a whole clone"
            )
        # A new compiler comes with a new system, whose libraries an old build may not find.
        recipe = " ".join((*_OPTIONS, _run("cc", "--version").stdout))
        return built_once(CACHE / "releases" / self.commit, recipe, self._build)

    def _build(self, output: Path) -> None:
        archive = output / "source.tar"
        for command in (
            ("git", "-C", ROOT, "archive", "--prefix=source/", "-o", archive, self.commit),
            ("tar", "-C", output, "-xf", archive),
            ("cmake", "-S", output / "source", "-B", output / "build", *_OPTIONS),
            ("cmake", "--build", output / "build", "--parallel", str(os.cpu_count())),
        ):
            if (result := _run(*command)).returncode:
                raise RuntimeError(f"cannot build release {self.version}:\n{result.stdout}")
        archive.unlink()


def _run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


RELEASES = [
    Release("0.1", "739d6d7917f120af34efa9a48d265b64a73d8862", "8 11 17 21 25 openj9"),
]
