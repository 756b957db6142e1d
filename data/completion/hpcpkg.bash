# shellcheck shell=bash
# Completion of hpcpkg for bash.
_hpcpkg() {
    local line=${COMP_LINE:0:COMP_POINT}
    local word=${line##* }
    # bash also breaks words at "=" and ":", and wants only what follows the last break.
    local kept=${word%"$2"}
    mapfile -t COMPREPLY < <(command hpcpkg completion line -- "$line" 2>/dev/null)
    COMPREPLY=("${COMPREPLY[@]#"$kept"}")
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]]; then
        compopt -o nospace
    fi
}
complete -o default -F _hpcpkg hpcpkg
