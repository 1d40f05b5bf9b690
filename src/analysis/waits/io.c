/* A core does not say what its descriptors were open on, but the JDK's objects do. */
#include "analysis/waits/io.h"

#include "analysis/values/locals.h"
#include "base/text.h"
#include "target/activity.h"
#include "target/live/sockets.h"
#include "target/redaction.h"
#include "vm/objects.h"

#include <arpa/inet.h>
#include <stdlib.h>

enum { IO_FRAMES = 12, LONGEST_PATH = 4096 };

static const struct cache_key live_sockets;

static const char *endpoint(struct vm *vm, addr_t address, struct java_value port)
{
    if (!address || !value_is_known(&port) || !(uint16_t)port.bits)
        return NULL;
    uint8_t bytes[sizeof(struct in6_addr)];
    if (class_extends(object_class(vm, address), "java.net.Inet6Address")) {
        addr_t array = object_reference(vm, object_reference(vm, address, "holder6"), "ipaddress");
        uint32_t length;
        return array && vm->ops->objects.array_length(vm, array, &length) &&
                       length == sizeof bytes &&
                       vm->ops->objects.array_bytes(vm, array, 0, bytes, sizeof bytes)
                   ? endpoint_text(&vm->arena, bytes, sizeof bytes, (uint16_t)port.bits)
                   : NULL;
    }
    struct java_value number = object_field(vm, object_reference(vm, address, "holder"), "address");
    uint32_t word = htonl((uint32_t)number.bits);
    return value_is_known(&number)
               ? endpoint_text(&vm->arena, (const uint8_t *)&word, sizeof word, (uint16_t)port.bits)
               : NULL;
}

static const char *socket_address(struct vm *vm, addr_t channel, const char *field)
{
    addr_t holder = object_reference(vm, object_reference(vm, channel, field), "holder");
    return endpoint(vm, object_reference(vm, holder, "addr"), object_field(vm, holder, "port"));
}

static const char *file_of(struct vm *vm, addr_t object)
{
    const char *peer = socket_address(vm, object, "remoteAddress");
    const char *own = socket_address(vm, object, "localAddress");
    if (class_extends(object_class(vm, object), "java.net.SocketImpl")) {
        addr_t address = object_reference(vm, object, "address");
        peer = endpoint(vm, address, object_field(vm, object, "port"));
        own = endpoint(vm, address, object_field(vm, object, "localport"));
    }
    if (peer || own)
        return arena_format(&vm->arena, peer ? "peer %s" : "listening on %s", peer ?: own);
    return object_text(vm, object_reference(vm, object, "path"), LONGEST_PATH);
}

/* The socket, channel or stream whose method the frame runs, if it has a FileDescriptor. */
static addr_t receiver_of(struct vm *vm, const struct thread *thread, size_t index)
{
    const struct java_method *method = thread->frames.items[index].method;
    if (method->access & ACCESS_STATIC || !class_field(vm, method->holder, "fd"))
        return 0;
    local_list locals = frame_locals(vm, thread, index);
    addr_t object =
        locals.count && !locals.items[0].slot ? value_reference(locals.items[0].value) : 0;
    return class_extends(method->holder, "java.net.SocketImpl")
               ? object
               : (object_reference(vm, object, "impl") ?: object);
}

static void ask_objects(struct vm *vm, const struct thread *thread, struct wait *wait)
{
    size_t seen = 0;
    for (size_t i = 0; i < thread->frames.count && seen < IO_FRAMES; i++) {
        const struct java_method *method = thread->frames.items[i].method;
        if (!method)
            continue;
        if (!is_jdk_class(method->holder->name))
            return;
        seen++;
        addr_t object = receiver_of(vm, thread, i);
        struct java_value number = object_field(vm, object_reference(vm, object, "fd"), "fd");
        if (!value_is_known(&number) ||
            (wait->descriptor >= 0 && wait->descriptor != (int32_t)number.bits))
            continue;
        wait->descriptor = (int32_t)number.bits;
        const char *file = file_of(vm, object);
        if (file) {
            wait->file = file;
            return;
        }
    }
}

struct wait io_wait(struct vm *vm, const struct thread *thread, const char *call, int descriptor)
{
    struct wait wait = {.kind = WAIT_IO, .subject = call, .descriptor = descriptor};
    if (descriptor >= 0)
        wait.file = target_descriptor(vm->target, &vm->arena, thread->os_thread, descriptor);
    if ((!wait.file || starts_with(wait.file, "socket:")) && !target_is_redacted(vm->target))
        ask_objects(vm, thread, &wait);
    return wait;
}

struct wait polled_wait(struct vm *vm, const struct thread *thread)
{
    return io_wait(vm, thread, "poll", -1);
}

static const char *resolve_socket(struct vm *vm, const char *file)
{
    const struct target_facts *facts = target_facts(vm->target);
    if (!facts->live || !starts_with(file, "socket:"))
        return file;
    struct map *sockets = vm_cache(vm, &live_sockets);
    if (!sockets->count) {
        read_sockets(&vm->arena, facts->pid, sockets);
        map_put(&vm->arena, sockets, 0, file);
    }
    return socket_text(sockets, file);
}

const char *io_description(struct vm *vm, const struct wait *wait)
{
    struct text text = {.arena = &vm->arena};
    text_format(&text, "I/O: %s", wait->subject);
    if (wait->descriptor >= 0)
        text_format(&text, " on descriptor %d", wait->descriptor);
    if (wait->file)
        text_format(&text, ", %s", unless_withheld(vm, resolve_socket(vm, wait->file)));
    return text_string(&text);
}
