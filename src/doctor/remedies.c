/* Which package or build option supplies a JDK's debug data and source. */
#include "base/text.h"
#include "doctor/doctor.h"

#include <stdlib.h>

#define DEBUG_IMAGE                                                                                \
    "download the \"debugimage\" archive of this very %s release, unpack it, and give its top "    \
    "directory with --lib-path"
#define HOTSPOT_BUILD "build the JDK with `configure --with-native-debug-symbols=internal`"
#define OPENJ9_BUILD                                                                               \
    "in a build of your own, run `make debug-image` and give --lib-path "                          \
    "build/CONF/images/debug-image; to keep debug data inside the VM's libraries, which the "      \
    "build strips, configure with --with-native-debug-symbols=internal and run `make "             \
    "EXTRA_CMAKE_ARGS=-DOMR_SEPARATE_DEBUG_INFO=OFF`"

/* KEY="VALUE", or "". */
static const char *release_value(struct arena *arena, const char *release, const char *key)
{
    const char *start = arena_format(arena, "\n%s=\"", key);
    const char *found = strstr(arena_format(arena, "\n%s", release ?: ""), start);
    const char *value = found ? found + strlen(start) : "";
    return arena_substring(arena, value, strcspn(value, "\"\n"));
}

/* Distributions install to /usr/lib/jvm/java-17-openjdk..., or java-1.8.0-openjdk.... */
static const char *packaged_version(struct arena *arena, const char *home)
{
    static const char prefix[] = "/usr/lib/jvm/java-";
    if (!starts_with(home, prefix))
        return NULL;
    const char *version = home + strlen(prefix);
    size_t length = strspn(version, "0123456789.");
    return length && starts_with(version + length, "-openjdk")
               ? arena_substring(arena, version, length)
               : NULL;
}

static void for_debian(struct arena *arena, struct jdk *jdk, const char *version)
{
    jdk->debug_remedy = arena_format(
        arena,
        "run `sudo apt install openjdk-%s-dbg`, in the same version as the JDK; or " HOTSPOT_BUILD,
        version);
    jdk->source_remedy = arena_format(
        arena, "run `apt source openjdk-%s`, and give that tree with --source-path", version);
    jdk->java_source_remedy =
        arena_format(arena, "run `sudo apt install openjdk-%s-source`", version);
}

static void for_red_hat(struct arena *arena, struct jdk *jdk, const char *version)
{
    jdk->debug_remedy = arena_format(
        arena, "run `sudo dnf debuginfo-install java-%s-openjdk-headless`; or " HOTSPOT_BUILD,
        version);
    jdk->source_remedy = arena_format(
        arena,
        "run `sudo dnf debuginfo-install java-%s-openjdk`, which brings its debugsource package",
        version);
    jdk->java_source_remedy =
        arena_format(arena, "run `sudo dnf install java-%s-openjdk-src`", version);
}

static const char *other_debug_remedy(struct arena *arena, const struct jdk *jdk, const char *maker)
{
    if (jdk->openj9)
        return arena_format(arena, DEBUG_IMAGE "; or " OPENJ9_BUILD, "IBM Semeru");
    if (strstr(maker, "Adopt"))
        return arena_format(arena, DEBUG_IMAGE "; or " HOTSPOT_BUILD, "Temurin");
    return "get this very build's .debuginfo files from its maker, and give their directory with "
           "--lib-path; or " HOTSPOT_BUILD;
}

void choose_remedies(struct arena *arena, struct jdk *jdk, const char *release)
{
    const char *maker = release_value(arena, release, "IMPLEMENTOR");
    const char *revisions = release_value(arena, release, "SOURCE");
    const char *version = jdk->openj9 ? NULL : packaged_version(arena, jdk->home);
    if (version && (ends_with(jdk->home, "-amd64") || ends_with(jdk->home, "-arm64"))) {
        for_debian(arena, jdk, version);
    } else if (version && (strstr(maker, "Red Hat") || ends_with(jdk->home, ".x86_64") ||
                           ends_with(jdk->home, ".aarch64"))) {
        for_red_hat(arena, jdk, version);
    } else {
        jdk->debug_remedy = other_debug_remedy(arena, jdk, maker);
        jdk->source_remedy = arena_format(
            arena,
            "check out %s of this build%s%s%s, and give the top directory with --source-path",
            jdk->openj9 ? "the OpenJDK extensions, with openj9 and omr inside, at the revisions"
                        : "OpenJDK at the revision",
            *revisions ? " (" : "", revisions, *revisions ? ")" : "");
        jdk->java_source_remedy = "install the whole JDK of this version, not its runtime alone, "
                                  "or give its src.zip to the editor as a source path";
    }
}
