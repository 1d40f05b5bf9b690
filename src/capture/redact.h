/* Makes a redacted capture of another capture. No JVM is paused for this. */
#pragma once

#include "capture/capture.h"

/* `source` is an unredacted capture. Warns if redaction changes any answer. */
bool capture_redact(const struct new_file *source, const struct search_paths *paths,
                    const struct new_file *file, struct capture_summary *summary,
                    struct warnings *warnings, struct error *error);
/* As capture_redact, for a target that is already a redacted capture. */
bool capture_redact_again(struct target *target, const struct new_file *file,
                          struct capture_summary *summary, struct capture_losses *losses,
                          struct error *error);
