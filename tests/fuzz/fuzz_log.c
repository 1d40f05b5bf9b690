/* HotSpot's error log. */
#include "fuzz.h"
#include "log/log.h"

static void touch_frames(const logged_frame_list *frames)
{
    LIST_EACH (frame, frames) {
        REQUIRE(!frame->class == !frame->descriptor && !frame->class == !frame->method);
        touch_text(frame->descriptor ?: frame->place.function ?: frame->place.module ?: "");
    }
}

static void fuzz_error_log(struct arena *arena, struct cursor *input)
{
    struct warnings warnings = {0};
    const struct error_log *log = parse_error_log(arena, input->bytes, input->size, &warnings);
    arena_clear(&warnings.arena);
    if (!log)
        return;
    touch_frames(&log->problematic);
    touch_frames(&log->native_frames);
    touch_frames(&log->java_frames);
    size_t size;
    const uint8_t *code = logged_code_at(log, log->code_range.start, &size);
    REQUIRE(!code || (code >= log->code && code + size <= log->code + sizeof log->code));
    logged_library(log, "libc.so.6");
}

static void seed_error_log(UNUSED struct arena *arena)
{
    SEED_TEXT("# A fatal error has been detected by\n#  SIGSEGV (0xb) at pc=0x1000, pid=7, tid=8\n"
              "# JRE version: X (17) (build 17+3)\n# Java VM: 64-Bit (17, g1 gc, linux-amd64)\n"
              "# Problematic frame:\n# C  [libc.so.6+0x10]  f+0x1  (a.c:3)\n"
              "Current thread (0x1):  JavaThread \"a\" daemon [_thread_in_native, id=8, stack]\n"
              "Stack: [0x10,0x20],  sp=0x18,  free\nNative frames: (J=\nC  0x12\nv  ~Stub 0x3\n"
              "J 1% c2 a.B.c([I)La; (2 bytes) @ 0x5 [0x4+0x1]\nj  a.B.d()V+3\n\n"
              "siginfo: si_code: 1 (SEGV_MAPERR), si_addr: 0x00000010\n"
              "Registers:\nA=0x00000001, B =0x00000002\n\nInstructions: (pc=0x1000)\n"
              "0x0ffe:   90 90 c3\nDynamic libraries:\n10-20 r-xp 0 0:0 1  /lib/libc.so.6\n");
    SEED_TEXT(
        "> 12:01 # There is insufficient memory for the Java\r\n> 12:02 # failed to map 9\r\n"
        "> 12:02 #  Out of Memory Error (a.cpp:1), pid=1\r\nCurrent CompileTask:\nC2: 1 a.B::c \n"
        "[Global flags]\n intx A = 4 {product} {default}\nrlimit: NPROC 5, AS 7k\n"
        "Memory: 4k page, physical 9k(1k free), swap 2k(1k free)\nMemAvailable: 1 kB\n");
    SEED_TEXT("\xff\xfev\0m\0_\0i\0n\0f\0o\0:\0 \0");
}

FUZZ_TARGET(error_log)
