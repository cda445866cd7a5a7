# shellcheck shell=bash
# The program knows its own words. When it offers none, file names are completed.
_lightswarm() {
    mapfile -t COMPREPLY < <("$1" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _lightswarm lightswarm
