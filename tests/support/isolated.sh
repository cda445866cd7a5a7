# shellcheck shell=bash
# The start of a test that run_isolated, in namespaces.sh, runs.

(($$ == 1)) || {
    echo "start this through ./dev test" >&2
    exit 2
}
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
export XDG_CACHE_HOME=$PWD/.home XDG_STATE_HOME=$PWD/.home XDG_CONFIG_HOME=$PWD/.home
unset LIGHTSWARM_COORDINATOR LIGHTSWARM_KEY_FILE
ip link set lo up

eventually() {
    local deadline=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || {
            echo "never came true: $*" >&2
            return 1
        }
        sleep 0.1
    done
}

# answers 'JQ_CONDITION' COMMAND...
answers() { lightswarm "${@:2}" --json | jq -e "$1" >/dev/null; }

start_coordinator() {
    export LIGHTSWARM_COORDINATOR=127.0.0.1:7440 LIGHTSWARM_KEY_FILE=$PWD/store/farm.key
    lightswarm coordinator start --store store &>coordinator.log &
    eventually lightswarm job list
}

# Whatever is installed afterwards goes into layers that end with the test.
cover_system_folders() {
    local folder
    for folder in usr etc var; do
        mkdir -p "layers/$folder" "scratch/$folder"
        mount -t overlay overlay "/$folder" \
            -o "lowerdir=/$folder,upperdir=$PWD/layers/$folder,workdir=$PWD/scratch/$folder"
    done
    # Or the package would talk to this machine's own systemd.
    mount -t tmpfs tmpfs /run
    export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
}
