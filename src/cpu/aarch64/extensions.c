/* The instructions beyond Armv8.0 that compilers emit, by the Arm ARM's encodings. */
#include "cpu/aarch64/aarch64.h"

#include <string.h>

static const struct {
    uint32_t mask, bits;
    const char *name;
} extensions[] = {
    {0x1e000000, 0x04000000, "SVE"},
    {0x9e000000, 0x80000000, "SME"},
    {0x3ffffc00, 0x38bfc000, "RCpc"},
    {0x3f200c00, 0x19000000, "RCpc2"},
    {0x3f200c00, 0x38200000, "LSE"},
    {0x3fa07c00, 0x08a07c00, "LSE"},
    {0xbfa07c00, 0x08207c00, "LSE"},
    {0x7fe0e000, 0x1ac04000, "CRC32"},
    {0xffffcc00, 0x4e284800, "AES"},
    {0xbfe0fc00, 0x0ee0e000, "PMULL"},
    {0xffe08c00, 0x5e000000, "SHA1 and SHA2"},
    {0xffffcc00, 0x5e280800, "SHA1 and SHA2"},
    {0xff000000, 0xce000000, "SHA3, SHA512, SM3 or SM4"},
    {0x9fe0fc00, 0x0e809400, "DotProd"},
    {0x9fc0f400, 0x0f80e000, "DotProd"},
    {0xdfe0f400, 0x4e80a400, "I8MM"},
    {0x9f60c400, 0x0e400400, "FP16"},
    {0xffe00c00, 0x1ee00800, "FP16"},
    {0xfffffbff, 0xd65f0bff, "PAuth"},
    {0xfb200c00, 0x19000400, "MOPS"},
};

const char *a64_needed_extension(const uint8_t *bytes, size_t size)
{
    uint32_t word;
    if (size < sizeof word)
        return NULL;
    memcpy(&word, bytes, sizeof word);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if ((word & extensions[i].mask) == extensions[i].bits)
            return extensions[i].name;
    return NULL;
}
