@echo off
rem Finds a Python. With it, app\launcher installs what is missing into .venv and runs Atrium.
rem   run.cmd [ARGUMENTS]        as "atrium [ARGUMENTS]". A double click opens the window.
rem   run.cmd test [ARGUMENTS]   the tests
rem   run.cmd install [PARTS]    only installs: see docs\installing.md
setlocal EnableExtensions DisableDelayedExpansion
set "atrium_launcher=%~dp0app\launcher"
set "atrium_venv=%~dp0.venv"
set "atrium_found="
rem Asking py for a version must not download it.
set PYTHON_MANAGER_AUTOMATIC_INSTALL=false
if not exist "%atrium_launcher%\suitable.py" goto incomplete

if defined ATRIUM_PYTHON goto chosen
for %%v in (3.11 3.12 3.13 3.14) do if not defined atrium_found call :try_py %%v
if not defined atrium_found call :try_path
if defined atrium_found goto start
rem Last, because Windows cannot replace a .venv whose own Python is running.
set atrium_python_command="%atrium_venv%\Scripts\python.exe"
goto last_try

:chosen
set atrium_python_command="%ATRIUM_PYTHON:"=%"

:last_try
call :try
if defined atrium_found goto start
echo Error: Atrium needs Python 3.11 to 3.14 (64-bit), and found none. 1>&2
if defined ATRIUM_PYTHON echo ATRIUM_PYTHON is set, and does not name one. 1>&2
echo Install one from python.org, and run this again. 1>&2
goto failed

:incomplete
echo Error: run.cmd needs the rest of Atrium beside it. If this is a ZIP file, extract all of it. 1>&2

:failed
set atrium_status=1
goto finish

:start
%atrium_python_command% -I -S "%atrium_launcher%" %*
set atrium_status=%errorlevel%

:finish
rem After a double click, which gives no arguments, the console would close on the error.
if not "%atrium_status%"=="0" if "%~1"=="" pause
exit /b %atrium_status%

:try_py
set atrium_python_command=py.exe -%1
goto try

:try_path
set atrium_python_command=python.exe

:try
%atrium_python_command% -I -S "%atrium_launcher%\suitable.py" >nul 2>&1
if "%errorlevel%"=="0" set atrium_found=yes
exit /b 0
