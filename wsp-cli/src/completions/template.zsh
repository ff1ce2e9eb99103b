#compdef __PROGRAM__
# Save as ___PROGRAM__ in a folder on $fpath, or load with: source <(__PROGRAM__ completions zsh)
__FUNCTION__() {
    local command='' previous=${(Q)words[CURRENT - 1]} i
    local -a offers
    for ((i = 2; i < CURRENT; i++)); do
        case ${words[i]} in
        __VALUED__) ((i++)) ;;
        -*) ;;
        *) command=${(Q)words[i]} && break ;;
        esac
    done
    case $command$'\t'$previous in
    # __RULES__
    esac
    if ((${#offers} == 0)); then
        _files
    elif [[ ${offers[1]} == *= ]]; then
        _describe value offers -S ''
    else
        _describe argument offers
    fi
}
if [[ ${zsh_eval_context[-1]} == loadautofunc ]]; then
    __FUNCTION__ "$@"
else
    compdef __FUNCTION__ __PROGRAM__
fi
