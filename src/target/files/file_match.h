/* Is this file the one that the target mapped? Its name proves nothing. */
#pragma once

#include "target/target.h"

enum file_match {
    FILE_MATCHES,
    FILE_DIFFERS,
    FILE_UNPROVEN, /* the target holds nothing to compare it with */
};

enum file_match match_file(const struct target *target, const struct mapping *mapping,
                           const struct local_file *file);
