"""What the tests and the benchmark need to start real JVMs and run jvmscope on them."""
