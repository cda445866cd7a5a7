# shellcheck shell=bash
# For tests that start daemons or install things: each runs as the first process of network, process
# and mount namespaces of its own, so it reaches nothing else and leaves nothing running.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$PATH:/usr/sbin
passed=0 failed=0 skipped=0

skip() {
    echo "skipped $1: $2"
    ((++skipped))
}

# run_isolated NAME COMMAND...: runs it in an empty folder, and shows its logs if it fails.
run_isolated() {
    local name=$1
    shift
    if ((EUID != 0)) || ! unshare --net true; then
        skip "$name" "it needs root, and the right to make namespaces"
    elif mkdir "$work/$name.run" && (cd "$work/$name.run" && timeout --kill-after 5 600 \
        unshare --net --pid --fork --kill-child --mount-proc "$@"); then
        echo "passed $name"
        ((++passed))
    else
        tail -n 20 "$work/$name.run"/*.log >&2 || true
        echo "failed $name"
        ((++failed))
    fi
}

finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0))
}
