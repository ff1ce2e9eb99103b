# shellcheck shell=bash
# Load with: source <(__PROGRAM__ completions bash)
__FUNCTION__() {
    local typed=() offers=() word last='' command='' i
    # Bash splits words at = and :, which names and values may contain.
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $word == [=:] || ($last == [=:] && -n $word) ]]; then
            typed[${#typed[@]} - 1]+=$word
        else
            typed+=("$word")
        fi
        last=$word
    done
    local count=$((${#typed[@]} - 1))
    local current=${typed[count]} previous=${typed[count - 1]}
    for ((i = 1; i < count; i++)); do
        case ${typed[i]} in
        __VALUED__) ((i++)) ;;
        -*) ;;
        *) command=${typed[i]} && break ;;
        esac
    done
    case $command$'\t'$previous in
    # __RULES__
    esac
    COMPREPLY=()
    local kept=${current%"$2"}
    for word in "${offers[@]}"; do
        if [[ $word == "$current"* ]]; then
            printf -v word %q "${word#"$kept"}"
            COMPREPLY+=("$word")
        fi
    done
    if [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o default -F __FUNCTION__ __PROGRAM__
