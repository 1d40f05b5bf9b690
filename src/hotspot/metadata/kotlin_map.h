/*
 * HotSpot keeps a class's SourceDebugExtension only for a debugger. But Kotlin repeats the text in
 * an annotation, and though that is discarded too, its strings stay in the constant pool.
 */
#pragma once

#include "hotspot/state.h"

/* Sets the debug extension of a Kotlin class that has none, if its pool has one. It looks once. */
void find_kotlin_map(struct hotspot *hs, const struct java_class *class);
