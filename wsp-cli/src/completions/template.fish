# Load with: __PROGRAM__ completions fish | source
function ___FUNCTION___offers
    set -l typed (commandline -opc)
    set -l previous $typed[-1]
    set -l command ''
    set -l is_value false
    for word in $typed[2..]
        if $is_value
            set is_value false
        else if contains -- $word __VALUED__
            set is_value true
        else if not string match -q -- '-*' $word
            set command $word
            break
        end
    end
    # __RULES__
end
complete -c __PROGRAM__ -e
complete -c __PROGRAM__ -f -a '(___FUNCTION___offers)'
