/* C values as text, in the form that Java's have. */
#pragma once

#include "analysis/values/jni.h"
#include "analysis/values/native_locals.h"
#include "analysis/values/values.h"

/* A struct or an array is summed up on one line. Expanding follows pointers too. */
struct shown_value show_native_value(struct native_value value, struct show_limits limits);

enum jni_type { NO_JNI_TYPE, JNI_OBJECT, JNI_METHOD_ID, JNI_FIELD_ID, JNI_ENVIRONMENT };

enum jni_type jni_type_of(const struct native_type *type);
/* Of a value of the type JNI_OBJECT. Its kind is JNI_NOTHING unless the value can be read. */
struct jni_handle handle_in(struct native_value value);
/* Sets the text and the detail of a pointer of one of those types, which is not null. */
void show_jni_value(struct shown_value *shown, const struct native_value *value, uint64_t word,
                    struct show_limits limits);
