# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-resume -l in -d 'write a new session for this tool: claude, codex, opencode, pi, smith' -x -a 'claude codex opencode pi smith'
complete -c smith-resume -l print -d 'write the files, and print the command instead of running it'
complete -c smith-resume -l cwd -d 'the folder to go on in (default: the session'"'"'s)' -x -a '(__fish_complete_directories)'
complete -c smith-resume -l budget -d 'fit a new session'"'"'s history in this many bytes (default: 400k)' -x
complete -c smith-resume -l placeholders -d 'put files back with placeholders, not with the sealed values'
complete -c smith-resume -l json -d 'like --print, but print a JSON object'
complete -c smith-resume -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-resume -s h -l help -d 'show the usage and exit'
complete -c smith-resume -l version -d 'show the version and exit'
complete -c smith-resume -a '(__smith_sessions)'
