# shellcheck shell=sh
# Source this file from sh, bash or zsh to enter the environment. `deactivate` leaves it.

# Python's own scripts keep the old values under these names, so either kind can follow the other.
_wsp_restore() {
    if [ -n "${_OLD_VIRTUAL_PATH+set}" ]; then PATH=$_OLD_VIRTUAL_PATH; fi
    if [ -n "${_OLD_VIRTUAL_PS1+set}" ]; then PS1=$_OLD_VIRTUAL_PS1; fi
    if [ -n "${_OLD_VIRTUAL_PYTHONHOME+set}" ]; then export PYTHONHOME="$_OLD_VIRTUAL_PYTHONHOME"; fi
    unset _OLD_VIRTUAL_PATH _OLD_VIRTUAL_PS1 _OLD_VIRTUAL_PYTHONHOME VIRTUAL_ENV VIRTUAL_ENV_PROMPT
}

deactivate() {
    _wsp_restore
    unset -f deactivate _wsp_restore
}

_wsp_restore
export VIRTUAL_ENV='@PREFIX@'
export VIRTUAL_ENV_PROMPT='@PROMPT@'
_OLD_VIRTUAL_PATH=$PATH
export PATH='@SCRIPTS@':"$PATH"
if [ -n "${PYTHONHOME+set}" ]; then
    _OLD_VIRTUAL_PYTHONHOME=$PYTHONHOME
    unset PYTHONHOME
fi
if [ -z "${VIRTUAL_ENV_DISABLE_PROMPT-}" ]; then
    _OLD_VIRTUAL_PS1=${PS1-}
    PS1="($VIRTUAL_ENV_PROMPT) ${PS1-}"
fi
