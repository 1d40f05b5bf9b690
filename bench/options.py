"""What the command line asked for."""

# Whether to run the peers that take minutes.
slow_peers = False
