# shellcheck shell=bash
# Load with: source <(__PROGRAM__ completions bash)
__FUNCTION__() {
    local kind offer
    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r offer; do
            COMPREPLY+=("$offer")
        done
    } < <(command __COMMAND__ completions bash -- "${COMP_LINE:0:COMP_POINT}" "=$2" 2>/dev/null)
    if [[ $kind != files ]]; then
        compopt +o default 2>/dev/null
    fi
    if [[ ${COMPREPLY[0]-} == *[=/] ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o default -F __FUNCTION__ __PROGRAM__
