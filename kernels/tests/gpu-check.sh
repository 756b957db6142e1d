#!/bin/sh
# Every GPU check and benchmark. `make gpu-check` runs this as: gpu-check.sh BUILD BACKEND SANITIZER
set -eu
build=$1 backend=$2 sanitizer=$3
test=$build/bin/refcoll-test perf=$build/bin/refcoll-perf

step() {
    printf '\n== %s\n' "$*"
    "$@"
}

step "$test" --gpu
step env REFCOLL_STAGED=1 REFCOLL_STAGING_KIB=256 REFCOLL_MAX_BLOCKS=3 "$test" --gpu
step "$test" --gpu --large
step "$build/tests/failures"

skipped=
if [ "$backend" = cuda ] && command -v "$sanitizer" >/dev/null; then
    for staged in 0 1; do
        # "Peer access is already enabled" is an expected answer, and the test checks all others.
        step env REFCOLL_STAGED=$staged "$sanitizer" --tool memcheck --report-api-errors no \
            --error-exitcode 1 "$test" --gpu --ranks 3,8 --as group
        step env REFCOLL_STAGED=$staged "$sanitizer" --tool initcheck \
            --error-exitcode 1 "$test" --gpu --devices 1 --ranks 3 --as group
    done
elif [ "$backend" = cuda ]; then
    skipped="; SKIPPED: $sanitizer was not found (set COMPUTE_SANITIZER)"
fi

for operation in all_reduce reduce broadcast all_gather reduce_scatter all_to_all send_recv; do
    step "$perf" --gpu -c $operation -g 8 -b 1K -e 256M -f 8
done
step "$perf" --gpu --devices 1 -g 8 -b 256M -e 256M --copy-limit 1.18
printf '\nAll GPU checks passed%s\n' "$skipped"
