# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-fork -l before -d 'stop just short of the entry'
complete -c smith-fork -l name -d 'name the copy' -x
complete -c smith-fork -l salvage -d 'keep every intact entry of a damaged session, and list the gaps'
complete -c smith-fork -l scrub -d 'also mask the strings listed in FILE, one to a line' -r -F
complete -c smith-fork -l replace -d 'with --scrub: rewrite the sessions themselves'
complete -c smith-fork -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-fork -s h -l help -d 'show the usage and exit'
complete -c smith-fork -l version -d 'show the version and exit'
complete -c smith-fork -a '(__smith_sessions)'
