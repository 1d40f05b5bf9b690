#!/usr/bin/env bash
# usage: arm64.sh sysroot DIRECTORY PACKAGE...   unpacks those to cross-build against
#        arm64.sh guest DIRECTORY                unpacks what the tests' emulated machines run
# Debian's arm64 packages come through an apt state of their own, so the machine's is not touched.
set -euo pipefail
kind=$1 result=$2
shift 2

# shellcheck disable=SC2016 # apt expands this
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -1)
[[ $mirror ]] || {
    echo "apt knows no Debian mirror: run apt-get update." >&2
    exit 1
}
mkdir -p "$(dirname "$result")"
work=$(mktemp -d "$result.XXXXXX")
trap 'rm -rf "$work"' EXIT
made=$work/made

# use_suite SUITE: later calls of apt-get take packages from it.
use_suite() {
    local state=$work/$1
    mkdir -p "$state"/{lists/partial,archives/partial,empty}
    touch "$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
        >"$state/sources.list"
    cat >"$state/apt.conf" <<END
Dir::State "$state"; Dir::State::status "$state/status"; Dir::Cache "$state";
Dir::Etc::sourcelist "$state/sources.list"; Dir::Etc::sourceparts "$state/empty";
APT::Architecture "arm64"; APT::Architectures { "arm64"; };
APT::Sandbox::User "$(id -un)"; APT::Install-Recommends "false"; Acquire::Languages "none";
END
    export APT_CONFIG=$state/apt.conf
    downloads=$state/archives
    apt-get update -qq
}

# unpack ROOT: moves all that has been downloaded there. Debian's /lib is a link into /usr.
unpack() {
    local package name
    for name in bin sbin lib; do
        mkdir -p "$1/usr/$name"
        ln -sfn "usr/$name" "$1/$name"
    done
    for package in "$downloads"/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$1"
        rm "$package"
    done
}

download() {
    (cd "$downloads" && apt-get download -qq "$@")
}

# So that a tree can be read from outside too.
make_links_relative() {
    find "$1" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$1$(readlink "$link")" "$link"
    done
}

# Keeps of each package what dpkg-query and dpkg-shlibdeps need to know of an installed one.
record_packages() {
    local package name info=$made/var/lib/dpkg/info
    mkdir -p "$info" "$info/../updates"
    echo 1 >"$info/format"
    for package in "$downloads"/*.deb; do
        name=$(dpkg-deb -f "$package" Package)
        [[ $(dpkg-deb -f "$package" Multi-Arch) == same ]] && name+=:arm64
        dpkg-deb -f "$package" | sed '1a Status: install ok installed' >>"$info/../status"
        echo >>"$info/../status"
        dpkg-deb --fsys-tarfile "$package" | tar -t | sed -E "s|/$||; s|^\.(/usr)?(/lib/.*)|./usr\2|; s|^\.|$result|" \
            >"$info/$name.list"
        dpkg-deb -e "$package" "$work/control"
        for file in shlibs symbols; do
            [[ ! -f $work/control/$file ]] || mv "$work/control/$file" "$info/$name.$file"
        done
        rm -r "$work/control"
    done
}

make_sysroot() {
    use_suite bookworm
    apt-get install -qqy --download-only libc6-dev "$@" >/dev/null
    record_packages
    unpack "$made"
    make_links_relative "$made"
}

# add_kernel NAME METAPACKAGE: the kernel, and a first file system that can mount the host's shares.
add_kernel() {
    local tree=$work/kernel initrd=$work/initrd module file
    download "$(apt-cache depends "$2" | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')"
    unpack "$tree"
    mkdir -p "$initrd/modules"
    cp "$made/root/bin/busybox" "$initrd/"
    cp "$(dirname "$0")/../tests/tools/guest_init.sh" "$initrd/init"
    for module in virtio_mmio virtio_console netfs fscache 9pnet 9pnet_virtio 9p; do
        for file in $(find "$tree" -name "$module.ko*"); do
            xz -dcf "$file" >"$initrd/modules/$module.ko"
            echo "$module" >>"$initrd/modules/order"
        done
    done
    mv "$tree"/boot/vmlinuz-* "$made/$1.kernel"
    (cd "$initrd" && find . | cpio --quiet -o -H newc -R 0:0) >"$made/$1.initrd"
    rm -r "$tree" "$initrd"
}

# The newest suite's C library runs every JDK, and signs its return addresses.
make_guest() {
    local root=$made/root
    use_suite trixie
    download libc6 libstdc++6 libgcc-s1 zlib1g busybox-static openjdk-{21,25}-jre-headless
    unpack "$root"
    add_kernel 16k linux-image-arm64-16k
    use_suite bookworm
    download openjdk-17-jre-headless libasan8 libubsan1 # those of the cross compiler
    unpack "$root"
    add_kernel 4k linux-image-arm64
    use_suite bullseye
    download openjdk-11-jre-headless
    unpack "$root"
    make_links_relative "$root"
}

"make_$kind" "$@"
rm -rf "$result"
mv "$made" "$result"
