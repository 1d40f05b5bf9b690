/** @file Errors, text and the library's version. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
#ifdef __cplusplus
#define JVMSCOPE_BEGIN_DECLARATIONS extern "C" {
#define JVMSCOPE_END_DECLARATIONS }
#else
#define JVMSCOPE_BEGIN_DECLARATIONS
#define JVMSCOPE_END_DECLARATIONS
#endif
// clang-format on

JVMSCOPE_BEGIN_DECLARATIONS

/** An address in the target. */
typedef uint64_t jvmscope_address;

enum jvmscope_error_code {
    JVMSCOPE_ERROR_NONE,
    JVMSCOPE_ERROR_USAGE,       /**< The request is malformed, or needs a pause. */
    JVMSCOPE_ERROR_NOT_FOUND,   /**< No such file, process, thread, class or field. */
    JVMSCOPE_ERROR_DENIED,      /**< The system refused access. */
    JVMSCOPE_ERROR_FORMAT,      /**< Not a core, or a damaged one. */
    JVMSCOPE_ERROR_NO_JVM,      /**< The target holds no JVM. */
    JVMSCOPE_ERROR_UNSUPPORTED, /**< Another CPU, or an unknown VM layout. */
    JVMSCOPE_ERROR_UNREADABLE,  /**< The memory that holds the answer is absent or damaged. */
    JVMSCOPE_ERROR_SYSTEM,      /**< Any other failed system call. */
};

/**
 * Why a call returned NULL or false. The caller provides it, or passes NULL; it is written only on
 * failure. This struct never changes.
 */
typedef struct jvmscope_error {
    enum jvmscope_error_code code;
    char message[2048]; /**< "cause; remedy". It may quote the target: see jvmscope_escape(). */
} jvmscope_error;

/**
 * Told now and then how far a long call has come, on the thread that made the call. A live target
 * may be paused meanwhile, so it should not block.
 */
typedef void jvmscope_progress(void *context, uint64_t done, uint64_t total);

enum jvmscope_escape_mode {
    JVMSCOPE_ESCAPE_INVALID,  /**< Bytes that are not UTF-8 become `\xNN`. For JSON. */
    JVMSCOPE_ESCAPE_CONTROLS, /**< And control characters `\n` or `\uXXXX`. For a terminal. */
};

/**
 * Names, paths and messages are as the target has them, and may hold any bytes. This makes one
 * safe to show.
 * @return a string to free(), or NULL when `text` is safe as it is. `errno` is 0 afterwards,
 *     unless memory ran out: then it is ENOMEM, with "(out of memory)" if even that fits, or NULL.
 */
char *jvmscope_escape(const char *text, enum jvmscope_escape_mode mode);

/** The library's version, such as "0.1.0". */
const char *jvmscope_version(void);

JVMSCOPE_END_DECLARATIONS
