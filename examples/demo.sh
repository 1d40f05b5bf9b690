#!/usr/bin/env bash
# usage: demo.sh JVMSCOPE
# Starts Example.java, takes a core of it, and reads callee's arguments back from the core.
set -euo pipefail

jvmscope=$(realpath "$1")
examples=$(dirname "$(realpath "$0")")
jdk=/usr/lib/jvm/java-17-openjdk-amd64
scratch=$(mktemp -d)
jvm=
trap '[[ -z $jvm ]] || kill "$jvm"; rm -rf "$scratch"' EXIT
cd "$scratch"

start_jvm() {
    "$jdk/bin/javac" -g -d . "$examples/Example.java"
    mkfifo output
    # The first flags keep the core small. The rest have C2 compile callee at once, and by itself.
    MALLOC_ARENA_MAX=1 "$jdk/bin/java" \
        -Xmx32m -XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=16m \
        -Xbatch -XX:-TieredCompilation \
        -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Example::callee \
        -cp . Example >output &
    jvm=$!
    read -r -t 120 <output
}

take_core() {
    if ((kernel_cores)); then
        kill -ABRT "$jvm"
    else
        echo "The kernel writes no core files here (core_pattern, ulimit -c), so gcore does."
        gcore -o core "$jvm" >gcore.log 2>&1 || { cat gcore.log >&2 && exit 1; }
        kill "$jvm"
    fi
    wait "$jvm" 2>/dev/null || true
    jvm=
    [[ -e core ]] || mv core?* core
}

show() {
    printf '\n$ jvmscope %s\n' "$*"
    "$jvmscope" "$@"
}

kernel_cores=0
if [[ $(</proc/sys/kernel/core_pattern) =~ ^core[^/]*$ ]] && ulimit -c unlimited 2>/dev/null; then
    kernel_cores=1
fi
start_jvm
take_core

printf '\nJava code called callee(1, "123", 123, 1), which sleeps. All that is left is a core.\n'
show stack core --thread interpreted --locals

printf '\nThe same call after C2 compiled it. callee kept none of its arguments, so they are\n'
printf 'worked out from its caller.\n'
frame=$("$jvmscope" stack core --thread compiled | sed -n 's/^ *#\([0-9]*\) .*Example\.callee.*/\1/p')
show stack core --thread compiled --locals --java-only
show frame core --thread compiled --frame "$frame" --source-path "$examples"
