#compdef __PROGRAM__
# Save as ___PROGRAM__ in a folder on $fpath, or load with: source <(__PROGRAM__ completions zsh)
__FUNCTION__() {
    local -a typed lines offers
    local current=$PREFIX
    typed=("${(@Q)words[2,CURRENT-1]}")
    [[ ${compstate[quote]} == \' ]] || current=${(Q)current}
    lines=("${(@f)$(command __COMMAND__ completions zsh -- "${typed[@]}" "=$current" 2>/dev/null)}")
    offers=("${(@)lines[2,-1]}")
    if [[ ${lines[1]} == files ]]; then
        compset -P 1 '--*='
        _files
    elif [[ ${offers[1]} == *[=/] ]]; then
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
