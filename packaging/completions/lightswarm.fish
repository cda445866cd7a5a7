# The program knows its own words. When it offers none, file names are completed.
function __lightswarm_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l offered ($words[1] complete $words[2..] "$typed" 2>/dev/null)
    if set -q offered[1]
        printf '%s\n' $offered
    else
        __fish_complete_path "$typed"
    end
end
complete -c lightswarm -f -a '(__lightswarm_complete)'
