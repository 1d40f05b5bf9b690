"""The benchmark. docs/internals/benchmark.md describes its method."""
