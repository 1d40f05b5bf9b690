#!/busybox sh
# The first process of an emulated AArch64 machine. support/guest.py is the other end.
/busybox mkdir -p /bin /proc /sys /dev /tmp /cores /debian /sbin
/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in $(cat /modules/order); do insmod "/modules/$module.ko"; done

share() {
    mkdir -p "$2"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

# The kernel's command line sets these variables. The host's directories keep their paths.
share root /debian ro,cache=loose
mkdir /usr /etc
mount --bind /debian/usr /usr
mount --bind /debian/etc /etc
ln -s usr/lib /lib
share build "$BUILD" ro,cache=mmap
share cache "$SYSROOT" ro,cache=loose
share scratch "$SCRATCH" cache=mmap
ifconfig lo up

# A core takes minutes if it is written straight to a share.
echo /cores/%p >/proc/sys/kernel/core_pattern
ulimit -c unlimited
echo 4194304 >/proc/sys/kernel/pid_max
echo "$FIRST_PID" >/proc/sys/kernel/ns_last_pid

# Each port runs one command at a time, as its input and output. Other lines are unread input.
serve() {
    echo "$END 0"
    while read -r word command; do
        [ "$word" = "$RUN" ] || continue
        eval "($command)" 2>/dev/null
        echo "$END $?"
    done
}

until [ "$(echo /dev/vport* | wc -w)" = "$PORTS" ]; do sleep 0.1; done
for port in /dev/vport*; do serve <>"$port" >&0 & done
wait
