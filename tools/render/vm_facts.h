/* What `info` says of a VM, which a page says too. */
#pragma once

#include "command/command.h"

struct vm_facts {
    const struct jvmscope_info *info;
    const struct jvmscope_counters *counters;
    const struct jvmscope_jni_counts *jni;
};

bool read_vm_facts(jvmscope_session *session, struct vm_facts *facts, jvmscope_error *error);
void write_vm_facts(struct invocation *call, const struct vm_facts *facts);
void write_modules(struct invocation *call);
void write_settings(struct output *out, const struct jvmscope_settings *settings);
