#!/usr/bin/env bash
# usage: demo.sh JVMSCOPE
# Starts Example.java, takes a core of it, and reads callee's arguments back from the core.
# Then asks why of Trouble.java, once deadlocked and once crashed.
set -euo pipefail

jvmscope=$(realpath "$1")
examples=$(dirname "$(realpath "$0")")
jdk=/usr/lib/jvm/java-17-openjdk-amd64
scratch=$(mktemp -d)
jvm=
trap '[[ -z $jvm ]] || kill "$jvm"; rm -rf "$scratch"' EXIT
cd "$scratch"

# These keep a core small.
java=(env MALLOC_ARENA_MAX=1 "$jdk/bin/java" -cp .
    -Xmx32m -XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=16m)

start_jvm() {
    "${java[@]}" "$@" >output &
    jvm=$!
    read -r -t 120 <output
}

name_core() {
    [[ -e core ]] || mv core?* core
}

take_core() {
    if ((kernel_cores)); then
        kill -ABRT "$jvm"
    else
        gcore -o core "$jvm" >gcore.log 2>&1 || { cat gcore.log >&2 && exit 1; }
        kill "$jvm"
    fi
    wait "$jvm" 2>/dev/null || true
    jvm=
    name_core
}

show() {
    printf '\n$ jvmscope %s\n' "$*"
    "$jvmscope" "$@"
}

kernel_cores=0
if [[ $(</proc/sys/kernel/core_pattern) =~ ^core[^/]*$ ]] && ulimit -c unlimited 2>/dev/null; then
    kernel_cores=1
else
    echo "The kernel writes no core files here (core_pattern, ulimit -c), so gcore does."
fi
"$jdk/bin/javac" -g -XDignore.symbol.file -d . "$examples"/{Example,Trouble}.java
mkfifo output
# The flags have C2 compile callee at once, and by itself.
start_jvm -Xbatch -XX:-TieredCompilation \
    -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Example::callee Example
take_core

printf '\nJava code called callee(1, "123", 123, 1), which sleeps. All that is left is a core.\n'
show stack core --thread interpreted --locals

printf '\nThe same call after C2 compiled it. callee kept none of its arguments, so they are\n'
printf 'worked out from its caller.\n'
frame=$("$jvmscope" stack core --thread compiled | sed -n 's/^ *#\([0-9]*\) .*Example\.callee.*/\1/p')
show stack core --thread compiled --locals --java-only
show frame core --thread compiled --frame "$frame" --source-path "$examples"

rm core
start_jvm Trouble deadlock
take_core
printf '\nAnother JVM hung, and this is its core.\n'
show why core

rm core
if ((kernel_cores)); then
    ("${java[@]}" Trouble crash || true) >crash.log 2>&1
    name_core
    remains=core
else
    remains=hs_err.log
    "${java[@]}" -XX:-CreateCoredumpOnCrash -XX:ErrorFile=$remains Trouble crash >crash.log 2>&1 || true
fi
printf '\nA third one crashed.\n'
show why "$remains" || (($? == 3)) # an error log gives a partial answer
