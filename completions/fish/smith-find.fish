# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-find -s n -l limit -d 'at most N sessions (default: 10)' -x
complete -c smith-find -l in -d 'look only in these sessions or entries; - reads refs from stdin' -x -a '(__smith_sessions)'
complete -c smith-find -l exclude -d 'leave out these sessions' -x -a '(__smith_sessions)'
complete -c smith-find -l cwd -d 'only sessions that worked in this folder or below' -x -a '(__fish_complete_directories)'
complete -c smith-find -l branch -d 'only sessions on this git branch' -x
complete -c smith-find -l source -d 'only sessions from these tools, such as claude,codex' -x -a 'smith claude codex pi gemini opencode copilot cursor qwen droid openai-agents claude-sdk'
complete -c smith-find -l touched -d 'only sessions that changed this file' -r -F
complete -c smith-find -l since -d 'only from this time on: 7d, 2h, today, or an ISO date or time' -x
complete -c smith-find -l until -d 'only up to this time; a bare date includes that day' -x
complete -c smith-find -l json -d 'print one JSON object for each session'
complete -c smith-find -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-find -s h -l help -d 'show the usage and exit'
complete -c smith-find -l version -d 'show the version and exit'
