# Source this file from csh or tcsh to enter the environment. `deactivate` leaves it.

if ($?_OLD_VIRTUAL_PATH) then
    deactivate
endif

setenv VIRTUAL_ENV '@PREFIX@'
setenv VIRTUAL_ENV_PROMPT '@PROMPT@'
set _OLD_VIRTUAL_PATH = $PATH:q
setenv PATH $VIRTUAL_ENV:q/bin:$PATH:q
alias deactivate 'setenv PATH $_OLD_VIRTUAL_PATH:q; if ($?_OLD_VIRTUAL_PROMPT) eval '\''set prompt = $_OLD_VIRTUAL_PROMPT:q'\''; unset _OLD_VIRTUAL_PATH _OLD_VIRTUAL_PROMPT; unsetenv VIRTUAL_ENV VIRTUAL_ENV_PROMPT; unalias deactivate; rehash'
if ($?prompt && ! $?VIRTUAL_ENV_DISABLE_PROMPT) then
    set _OLD_VIRTUAL_PROMPT = $prompt:q
    set prompt = "($VIRTUAL_ENV_PROMPT) "$prompt:q
endif
rehash
