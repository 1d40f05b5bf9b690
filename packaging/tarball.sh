#!/usr/bin/env bash
# usage: tarball.sh BUILD_DIRECTORY LAUNCHER TARBALL LAZILY_LOADED_LIBRARY...
# Packs an installation with every library that it loads, and their licences. It runs on Debian.
# $SYSROOT names the unpacked packages of a cross build, and $STRIP its strip.
set -euo pipefail
build=$1 launcher=$2 tarball=$3
shift 3

export DPKG_ADMINDIR=$SYSROOT/var/lib/dpkg
if [[ $SYSROOT ]]; then
    ldd() {
        local file
        for file; do
            qemu-aarch64 -L "$SYSROOT" "$SYSROOT/lib/ld-linux-aarch64.so.1" --list "$file" |
                sed -E "s#(=> |^\t)(/usr)?/lib/#\1$SYSROOT/usr/lib/#"
        done
    }
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
name=$(basename "$tarball" .tar.gz)
root=$stage/$name
licences=$root/share/doc/jvmscope/bundled
cmake --install "$build" --prefix "$root" --strip >/dev/null
[[ -d $root/lib/jvmscope ]] || {
    echo "The tarball needs a build whose CMAKE_INSTALL_LIBDIR is lib: use ./dev package." >&2
    exit 1
}
mkdir -p "$root/libexec" "$licences"
mv "$root/bin/jvmscope" "$root/libexec/"
install -s --strip-program="$STRIP" "$launcher" "$root/bin/jvmscope"

# Debian's packages may list a file with or without /usr.
package_of() {
    local path
    path=$(realpath "$1")
    { dpkg-query -S "$path" 2>/dev/null || dpkg-query -S "${path#/usr}"; } | sed 's/: .*//' | head -1
}

packages=(libiberty-dev) # which is linked statically
loaded=$(ldd "$root/libexec/jvmscope" "$@" | sed -nE 's/^\t(\S+ => )?(\/.*) \(0x.*/\2/p' | sort -u)
for library in $loaded "$@"; do
    [[ $library == "$root"/* ]] && continue
    package=$(package_of "$library")
    packages+=("$package")
    # gdb loads the plug-in's libraries from lib/jvmscope, and must keep to its own C library.
    if [[ $library == */ld-linux* ]]; then
        install "$library" "$root/libexec/ld.so"
    elif [[ $package == libc6:* ]]; then
        install -m 644 "$library" "$root/libexec/"
    else
        install -m 644 "$library" "$root/lib/jvmscope/"
    fi
done

{
    echo "These Debian packages' libraries are included unchanged. Each has its licence here."
    echo "\`apt-get source SOURCE=VERSION\` gives the source of each; Debian's snapshot archive keeps"
    echo "those of earlier versions. You may replace any of the shared libraries with your own."
    echo
    dpkg-query -Wf '${Package}: ${source:Package}=${source:Version}\n' "${packages[@]}" | sort -u
} >"$licences/README"
for package in "${packages[@]%%:*}"; do
    install -m 644 "$SYSROOT/usr/share/doc/$package/copyright" "$licences/$package.copyright"
done
cp -r /usr/share/common-licenses "$licences/"

mkdir -p "$(dirname "$tarball")"
tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX -czf "$tarball" "$name"
