@rem Run this file from cmd to enter the environment. `deactivate` leaves it.
@rem It spells no path, since cmd reads a file in whichever code page the console has.

@if defined _OLD_VIRTUAL_PATH set "PATH=%_OLD_VIRTUAL_PATH%"
@if defined _OLD_VIRTUAL_PROMPT set "PROMPT=%_OLD_VIRTUAL_PROMPT%"
@if not defined PROMPT set "PROMPT=$P$G"
@for %%F in ("%~dp0..") do @set "VIRTUAL_ENV=%%~fF"
@for %%F in ("%VIRTUAL_ENV%") do @set "VIRTUAL_ENV_PROMPT=%%~nxF"
@set "_OLD_VIRTUAL_PATH=%PATH%"
@set "PATH=%VIRTUAL_ENV%\Scripts;%PATH%"
@if defined PYTHONHOME set "_OLD_VIRTUAL_PYTHONHOME=%PYTHONHOME%"
@if defined PYTHONHOME set PYTHONHOME=
@set "_OLD_VIRTUAL_PROMPT=%PROMPT%"
@if not defined VIRTUAL_ENV_DISABLE_PROMPT set "PROMPT=(%VIRTUAL_ENV_PROMPT%) %PROMPT%"
