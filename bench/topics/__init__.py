"""Each module here is a topic: a one-line docstring, and `measure(product) -> Iterator[Figure]`."""
