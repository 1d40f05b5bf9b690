#include "target/live/sockets.h"

#include "base/procfs.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

const char *endpoint_text(struct arena *arena, const uint8_t *address, size_t size, unsigned port)
{
    static const uint8_t mapped[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    bool is_short = size == sizeof(struct in_addr) || memcmp(address, mapped, sizeof mapped) == 0;
    char text[INET6_ADDRSTRLEN];
    inet_ntop(is_short ? AF_INET : AF_INET6,
              is_short ? address + size - sizeof(struct in_addr) : address, text, sizeof text);
    return arena_format(arena, is_short ? "%s:%u" : "[%s]:%u", text, port);
}

/* "ADDRESS:PORT" in hexadecimal, the address as 32-bit words in the CPU's order. NULL for port 0.
 */
static const char *parse_endpoint(struct arena *arena, const char *field)
{
    enum { WORD_DIGITS = 8 };
    uint32_t words[4];
    size_t digits = strcspn(field, ":"), count = digits / WORD_DIGITS;
    unsigned port = field[digits] ? (unsigned)strtoul(field + digits + 1, NULL, 16) : 0;
    if (!port || (count != 1 && count != COUNT_OF(words)))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        char word[WORD_DIGITS + 1] = "";
        memcpy(word, field + i * WORD_DIGITS, WORD_DIGITS);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    return endpoint_text(arena, (const uint8_t *)words, count * sizeof *words, port);
}

static void add_socket(struct arena *arena, char *line, struct map *sockets)
{
    enum { LOCAL = 1, REMOTE = 2, INODE = 9 };
    char *fields[INODE + 1], *rest = NULL;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " ", &rest)))
            return;
    const char *peer = parse_endpoint(arena, fields[REMOTE]);
    const char *own = peer ? NULL : parse_endpoint(arena, fields[LOCAL]);
    if (peer || own)
        map_put(arena, sockets, strtoull(fields[INODE], NULL, 10),
                arena_format(arena, peer ? "peer %s" : "listening on %s", peer ?: own));
}

void read_sockets(struct arena *arena, int pid, struct map *sockets)
{
    static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        SCRATCH_ARENA(scratch);
        char *rest = proc_read(&scratch, pid, tables[i], NULL);
        for (char *line; (line = strsep(&rest, "\n"));)
            add_socket(arena, line, sockets);
    }
}

const char *socket_text(const struct map *sockets, const char *link)
{
    static const char prefix[] = "socket:[";
    bool is_socket = link && strncmp(link, prefix, strlen(prefix)) == 0;
    return is_socket ? map_get(sockets, strtoull(link + strlen(prefix), NULL, 10)) ?: link : link;
}
