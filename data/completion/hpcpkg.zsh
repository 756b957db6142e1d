#compdef hpcpkg
# Completion of hpcpkg for zsh.
_hpcpkg() {
    local -a found
    found=(${(f)"$(command hpcpkg completion line -- "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    if (( $#found )); then
        compadd -Q -S '' -- ${(M)found:#*=}
        compadd -Q -- ${found:#*=}
    else
        _files
    fi
}
# This file is either loaded from fpath as the function itself, or sourced.
if [[ $funcstack[1] == _hpcpkg ]]; then
    _hpcpkg
else
    compdef _hpcpkg hpcpkg
fi
