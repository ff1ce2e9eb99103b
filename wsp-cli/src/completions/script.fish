# Load with: __PROGRAM__ completions fish | source
function ___FUNCTION___offers
    set -l typed (commandline -opc)
    set -l current (commandline -ct)
    set -l lines (command __COMMAND__ completions fish -- $typed[2..] "=$current" 2>/dev/null)
    if test "$lines[1]" = files
        __fish_complete_path "$current"
    else
        string join \n -- $lines[2..]
    end
end
complete -c __PROGRAM__ -e
complete -c __PROGRAM__ -f -a '(___FUNCTION___offers)'
