# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-stat -l by -d 'one row for each day, week, month, model, project, source, host, session or tool' -x -a 'day week month model project source host session tool'
complete -c smith-stat -l cwd -d 'only sessions that worked in this folder or below' -x -a '(__fish_complete_directories)'
complete -c smith-stat -l branch -d 'only sessions on this git branch' -x
complete -c smith-stat -l source -d 'only sessions from these tools, such as claude,codex' -x -a 'smith claude codex pi gemini opencode copilot cursor qwen droid openai-agents claude-sdk'
complete -c smith-stat -l touched -d 'only sessions that changed this file' -r -F
complete -c smith-stat -l since -d 'only from this time on: 7d, 2h, today, or an ISO date or time' -x
complete -c smith-stat -l until -d 'only up to this time; a bare date includes that day' -x
complete -c smith-stat -l json -d 'print one JSON object for each group'
complete -c smith-stat -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-stat -s h -l help -d 'show the usage and exit'
complete -c smith-stat -l version -d 'show the version and exit'
complete -c smith-stat -a '(__smith_sessions)'
