"""Checks that includes point down, and that only the CPUs' folders name what is a CPU's own.

It takes the files to check, and passes over those that are not the product's source.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. Those in one group do not know each other.
LIBRARY = (
    *(["base"], ["cpu", "java"], ["target"], ["native"], ["vm"], ["hotspot", "openj9", "log"]),
    *(["analysis"], ["findings"], ["capture", "doctor"], ["api"]),
)
TOOLS = (
    ["base"],
    ["command"],
    ["render"],
    ["page", "dap", "init", "run"],
    ["sweep"],
    ["cli"],
    ["gdb"],
)
BACK_ENDS = ("hotspot", "openj9")
OPENS_BACK_ENDS = Path("src/analysis/open_vm.c")

INCLUDE = re.compile(r'#include "(\w+)/(?:(\w+)/)?')
CPU_FOLDERS = ("x86_64", "aarch64")
OF_A_CPU = re.compile(
    r"\b(?:X86|A64|x86|a64)_(?!64\b)\w+|\bZydis|\b(?:cpu|port)_(?:x86_64|aarch64)\b"
    r"|\b(?:[re](?:[abcd]x|[sb]p|[sd]i|ip)|r(?:[89]|1[0-5])|[xyz]mm\d+|fs_base)\b"
    r"|(?<!\\)\b(?:[xw](?:[12]?\d|30|zr)|tpidr)\b"
    r"|\b(?:jmp|lea|ud[02]|int3|mov[zk]|ld[rp]|stp|adrp|blr|dcps1|MODRM\w*|REX_\w+)\b"
    r'|"(?:(?:\\x[0-9a-f]{2}){5}|\\x0f)'  # machine code; no file's magic number is so long
)


def may_include(path: Path, layer: str) -> bool:
    own = path.parts[1]
    order = LIBRARY if path.parts[0] == "src" else TOOLS
    ranks = {name: rank for rank, names in enumerate(order) for name in names}
    if layer in BACK_ENDS and layer != own:
        return path == OPENS_BACK_ENDS
    return layer == own or (layer in ranks and own in ranks and ranks[layer] < ranks[own])


def faults_of(path: Path, text: str) -> Iterator[str]:
    for number, line in enumerate(text.splitlines(), 1):
        include = INCLUDE.match(line)
        if include and not may_include(path, include[1]):
            yield f"{path}:{number}: {include[1]} is not below {path.parts[1]}"
        if "cpu" in path.parts:
            continue
        if include and include[2] in CPU_FOLDERS:
            yield f"{path}:{number}: only a cpu folder may include {include[2]}"
        elif found := OF_A_CPU.search(line):
            yield f"{path}:{number}: {found[0]} belongs in a cpu folder"


def main(names: list[str]) -> int:
    paths = [path for path in map(Path, names) if path.parts[0] in ("src", "tools", "include")]
    faults = [fault for path in paths for fault in faults_of(path, path.read_text())]
    for fault in faults:
        print(f"{fault}; see docs/internals/architecture.md", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
