"""Java frames in gdb. Load it with gdb's `source` command, or start `jvmscope gdb`."""


def _load_jvmscope() -> None:
    """gdb runs this file among the user's own names, so it leaves none behind."""
    import sys
    from pathlib import Path

    directory = Path(__file__).resolve().parent
    sys.path.insert(0, str(directory))
    try:
        import jvmscope_gdb
    finally:
        sys.path.remove(str(directory))
    jvmscope_gdb.install(directory / "@PLUGIN_TO_BRIDGE@" / "gdb_bridge.so")


_load_jvmscope()
del _load_jvmscope
