#!/busybox sh
# The first process of an emulated AArch64 machine. support/guest.py is the other end.
/busybox mkdir -p /bin /proc /sys /dev /tmp /cores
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

# The kernel's command line sets these variables. The host's directories keep their paths,
# so the host finds the files that a core names.
share cache "$CACHE" ro,cache=loose
share checkout "$CHECKOUT" ro,cache=mmap
share scratch "$SCRATCH" cache=mmap
ln -s "$DEBIAN/usr" "$DEBIAN/etc" "$DEBIAN/lib" /
ifconfig lo up

# A core takes minutes if it is written straight to a share.
echo /cores/%p >/proc/sys/kernel/core_pattern
ulimit -c unlimited
echo 4194304 >/proc/sys/kernel/pid_max
echo "$FIRST_PID" >/proc/sys/kernel/ns_last_pid

# Each port runs one command at a time, as its input and output. Other lines are unread input.
# The input passes through a pipe, since Java cannot read a port.
serve() {
    local input=/tmp/input.${1##*/}
    exec <>"$1" >&0 3<&0 2>/dev/null
    mkfifo "$input"
    echo "$END 0"
    while read -r word command; do
        [ "$word" = "$RUN" ] || continue
        cat <&3 >"$input" &
        eval "($command)" <"$input" 3<&-
        status=$?
        kill $!
        wait
        echo "$END $status"
    done
}

until [ "$(echo /dev/vport* | wc -w)" = "$PORTS" ]; do sleep 0.1; done
for port in /dev/vport*; do serve "$port" & done
wait
