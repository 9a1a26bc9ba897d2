# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-mcp -l all-projects -d 'serve the sessions of every project, not only of the one that it is started in'
complete -c smith-mcp -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-mcp -s h -l help -d 'show the usage and exit'
complete -c smith-mcp -l version -d 'show the version and exit'
