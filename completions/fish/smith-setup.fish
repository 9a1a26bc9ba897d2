# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-setup -l prefix -d 'link the man pages and completions under DIR/share (default: ~/.local)' -x -a '(__fish_complete_directories)'
complete -c smith-setup -l agents -d 'give each installed agent a hook, the MCP server and a skill, and add a timer'
complete -c smith-setup -l only -d 'only these, separated by commas: agents such as claude,codex, and timer' -x -a 'claude codex gemini opencode pi copilot qwen droid cursor timer'
complete -c smith-setup -l all-projects -d 'let the MCP server show every project'"'"'s sessions, not only the current one'"'"'s'
complete -c smith-setup -l dry-run -d 'show the changes, and make none'
complete -c smith-setup -l remove -d 'undo it all, or only what --agents or --prefix names'
complete -c smith-setup -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-setup -s h -l help -d 'show the usage and exit'
complete -c smith-setup -l version -d 'show the version and exit'
