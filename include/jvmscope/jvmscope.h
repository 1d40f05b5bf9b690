/**
 * @file
 * libjvmscope reads a JVM from outside, from a core dump or a live process. Include this header;
 * session.h explains how the pieces fit together.
 *
 * Later releases keep what is here. They may add functions, enumerators, and members at the end of
 * options and reports, so:
 * - set `size` in each options struct, and leave at zero what you do not use;
 * - never allocate, copy or index a report struct: the library hands out pointers to them;
 * - expect enumerators that you do not know.
 */
#pragma once

#include <jvmscope/base.h>
#include <jvmscope/call_sites.h>
#include <jvmscope/capture.h>
#include <jvmscope/code.h>
#include <jvmscope/compiler.h>
#include <jvmscope/crash.h>
#include <jvmscope/debugger.h>
#include <jvmscope/doctor.h>
#include <jvmscope/findings.h>
#include <jvmscope/heap.h>
#include <jvmscope/info.h>
#include <jvmscope/locks.h>
#include <jvmscope/mapped.h>
#include <jvmscope/memory.h>
#include <jvmscope/print.h>
#include <jvmscope/profile.h>
#include <jvmscope/retained.h>
#include <jvmscope/session.h>
#include <jvmscope/stack.h>
#include <jvmscope/value.h>
#include <jvmscope/waits.h>
#include <jvmscope/whatis.h>
