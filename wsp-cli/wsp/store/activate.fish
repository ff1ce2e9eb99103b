# Source this file from fish to enter the environment. `deactivate` leaves it.

functions --query deactivate; and deactivate

function deactivate --description 'Leave the Python environment'
    set --global --export PATH $_OLD_VIRTUAL_PATH
    set --query _OLD_VIRTUAL_PYTHONHOME; and set --global --export PYTHONHOME $_OLD_VIRTUAL_PYTHONHOME
    if functions --query _old_fish_prompt
        functions --erase fish_prompt
        functions --copy _old_fish_prompt fish_prompt
    end
    for name in _OLD_VIRTUAL_PATH _OLD_VIRTUAL_PYTHONHOME VIRTUAL_ENV VIRTUAL_ENV_PROMPT
        set --erase $name
    end
    functions --erase _old_fish_prompt deactivate
end

set --global --export VIRTUAL_ENV '@PREFIX@'
set --global --export VIRTUAL_ENV_PROMPT '@PROMPT@'
set --global _OLD_VIRTUAL_PATH $PATH
set --global --export PATH "$VIRTUAL_ENV/bin" $PATH
if set --query PYTHONHOME
    set --global _OLD_VIRTUAL_PYTHONHOME $PYTHONHOME
    set --erase PYTHONHOME
end
if test -z "$VIRTUAL_ENV_DISABLE_PROMPT"; and functions --query fish_prompt
    functions --copy fish_prompt _old_fish_prompt
    function fish_prompt
        # The old prompt runs first, so that it still sees the last command's status.
        set --local old (_old_fish_prompt | string collect)
        printf '(%s) %s' $VIRTUAL_ENV_PROMPT "$old"
    end
end
