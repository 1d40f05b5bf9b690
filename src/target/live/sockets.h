/* The addresses of a live process's Internet sockets. */
#pragma once

#include "base/map.h"

/* From each one's inode to text: its peer, or where it listens. This may take milliseconds. */
void read_sockets(struct arena *arena, int pid, struct map *sockets);
/* That text for a descriptor whose link is "socket:[INODE]"; otherwise the link. */
const char *socket_text(const struct map *sockets, const char *link);
/* "1.2.3.4:80" or "[::1]:80". The address has 4 bytes or 16, in the network's order. */
const char *endpoint_text(struct arena *arena, const uint8_t *address, size_t size, unsigned port);
