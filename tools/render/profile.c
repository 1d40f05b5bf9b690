#include "render/profile.h"

double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

void write_cpu_use(struct output *out, const struct jvmscope_profile *profile)
{
    out_format(out, "%.0f%% of a CPU over %.1f s. The collector had %.0f%% of that",
               percent(profile->cpu_seconds, profile->seconds), profile->seconds,
               percent(profile->collector_cpu_seconds, profile->cpu_seconds));
    if (profile->paused_seconds > 0)
        out_format(out, ", and stopped the program for %.0f%% of the time",
                   percent(profile->paused_seconds, profile->seconds));
    out_format(out, ".\n");
    if (percent(profile->unseen_cpu_seconds, profile->seconds) >= DETAILED_PERCENT)
        out_format(out, "%.0f%% of a CPU went to threads that ended too soon to be sampled.\n",
                   percent(profile->unseen_cpu_seconds, profile->seconds));
}

size_t telling_depth(const struct jvmscope_hot_thread *thread,
                     const struct jvmscope_hot_stack *stack)
{
    size_t count = stack->count;
    while (thread->java && count > 1 && !stack->frames[count - 1]->class_name)
        count--;
    return count > 1 ? count : stack->count;
}
