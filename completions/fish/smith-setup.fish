# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-setup -l prefix -d 'link them under DIR/share (default: ~/.local)' -x -a '(__fish_complete_directories)'
complete -c smith-setup -l remove -d 'take the links away again'
complete -c smith-setup -s h -l help -d 'show the usage and exit'
complete -c smith-setup -l version -d 'show the version and exit'
