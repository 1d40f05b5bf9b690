"""Compares two versions of the library's interface with abidiff."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

# A caller allocates it, and does not say how large it is.
_FIXED_SIZE = {"jvmscope_error"}


def _code(include: Path) -> str:
    text = "".join(path.read_text() for path in sorted((include / "jvmscope").iterdir()))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def declared_functions(include: Path) -> set[str]:
    return set(re.findall(r"\b(jvmscope_\w+)\(", re.sub(r"typedef [^;{]*;", "", _code(include))))


def exported_functions(library: Path) -> dict[str, str]:
    """The version node of each."""
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", str(library)]
    symbols = subprocess.check_output(command, text=True).split()
    parts = (symbol.partition("@@") for symbol in symbols if not symbol.startswith("JVMSCOPE_"))
    return {name: node for name, _, node in parts}


def _abidiff(*arguments: str | Path) -> str:
    result = subprocess.run(["abidiff", *arguments], capture_output=True, text=True, check=False)
    return f"exit {result.returncode}\n{result.stdout}{result.stderr}" if result.returncode else ""


def symbol_breaks(old_library: Path, new_library: Path) -> str:
    """abidiff's report on the soname, the symbols and their versions. Empty if all are kept."""
    return _abidiff("--no-added-syms", old_library, new_library)


def type_breaks(old_include: Path, new_include: Path, scratch: Path) -> str:
    """abidiff's report on all else than the growth that docs/internals/extending.md allows, or "".

    A release build has no types in it, and no function's type leads to an enumeration of flags.
    So each set of headers is compiled into a library that has a variable of every released type.
    """
    tags = re.findall(r"\b((?:struct|enum) jvmscope_\w+) \{", _code(old_include))
    names = sorted({*tags, *declared_functions(old_include)})
    probe = scratch / "probe.c"
    probe.write_text(
        "#include <jvmscope/jvmscope.h>\n"
        + "".join(f"__typeof__({it}) *probe_{it.replace(' ', '_')};\n" for it in names)
    )
    try:
        old, new = (_describe(probe, include) for include in (old_include, new_include))
    except subprocess.CalledProcessError as failure:
        return str(failure.stderr)
    _forget_growth(old, new)
    for name, corpus in ("old", old), ("new", new):
        ElementTree.ElementTree(corpus).write(scratch / name, encoding="unicode")
    # A new name for a member or an enumerator is harmless to binaries, but not to their source.
    return _abidiff("--harmless", "--leaf-changes-only", scratch / "old", scratch / "new")


def _describe(probe: Path, include: Path) -> ElementTree.Element:
    library = probe.with_suffix(".so")
    compile_it = ["cc", "-g", "-shared", "-fPIC", f"-I{include}", str(probe), "-o", str(library)]
    subprocess.run(compile_it, capture_output=True, text=True, check=True)
    corpus = ElementTree.fromstring(subprocess.check_output(["abidw", "--no-show-locs", library]))
    assert corpus.find(".//data-member") is not None, "abidw found no types to compare"
    return corpus


def _forget_growth(old: ElementTree.Element, new: ElementTree.Element) -> None:
    """abidiff's own way to allow members at the end would hide other changes to that type."""
    for kind, part in ("class-decl", "data-member"), ("enum-decl", "enumerator"):
        released = {it.get("name"): it for it in old.iter(kind) if it.findall(part)}
        for grown in new.iter(kind):
            before = released.get(grown.get("name"))
            if before is None or grown.get("name") in _FIXED_SIZE:
                continue
            added = grown.findall(part)[len(before.findall(part)) :]
            if added and not _is_in_callers_padding(added[0], before):
                for each in added:
                    grown.remove(each)
                if size := before.get("size-in-bits"):
                    grown.set("size-in-bits", size)


def _is_in_callers_padding(member: ElementTree.Element, before: ElementTree.Element) -> bool:
    is_options = before.find("data-member[1]/var-decl[@name='size']") is not None
    return is_options and int(member.attrib["layout-offset-in-bits"]) < int(
        before.attrib["size-in-bits"]
    )
