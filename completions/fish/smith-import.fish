# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-import -s f -l follow -d 'keep importing as the transcripts grow'
complete -c smith-import -l hook -d 'import, in the background, the transcript that an agent'"'"'s hook names; never fail'
complete -c smith-import -s q -l quiet -d 'print nothing but problems'
complete -c smith-import -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-import -s h -l help -d 'show the usage and exit'
complete -c smith-import -l version -d 'show the version and exit'
