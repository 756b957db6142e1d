# Completion of hpcpkg for fish.
function __hpcpkg_complete
    set -l found (command hpcpkg completion line -- (commandline -cp) 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path (commandline -ct)
    end
end
complete -c hpcpkg -f -a '(__hpcpkg_complete)'
