/* How much memory this process and its children may use in all. */
#pragma once

#include <stdint.h>

/* The machine's, or the limit of a control group that it is in, as in a container. */
uint64_t usable_megabytes(void);
