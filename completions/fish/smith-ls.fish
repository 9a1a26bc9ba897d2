# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-ls -s a -l all -d 'include subagents'"'"' sessions'
complete -c smith-ls -l children -d 'only the subagents'"'"' sessions of this one' -x -a '(__smith_sessions)'
complete -c smith-ls -s n -l limit -d 'at most N sessions' -x
complete -c smith-ls -l idle -d 'only sessions with no writer and no activity since then, such as 90d' -x
complete -c smith-ls -l cwd -d 'only sessions that worked in this folder or below' -x -a '(__fish_complete_directories)'
complete -c smith-ls -l branch -d 'only sessions on this git branch' -x
complete -c smith-ls -l source -d 'only sessions from these tools, such as claude,codex' -x -a 'smith claude codex pi gemini opencode copilot cursor qwen droid openai-agents claude-sdk'
complete -c smith-ls -l touched -d 'only sessions that changed this file' -r -F
complete -c smith-ls -l since -d 'only from this time on: 7d, 2h, today, or an ISO date or time' -x
complete -c smith-ls -l until -d 'only up to this time; a bare date includes that day' -x
complete -c smith-ls -l ids -d 'print only ids'
complete -c smith-ls -l names -d 'print only names, each once; the id where a name is missing or would not pass as a ref'
complete -c smith-ls -l paths -d 'print only the files'"'"' paths'
complete -c smith-ls -s 0 -l null -d 'end ids or paths with NUL and leave them unescaped, for xargs -0'
complete -c smith-ls -l json -d 'print one JSON object for each session'
complete -c smith-ls -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-ls -s h -l help -d 'show the usage and exit'
complete -c smith-ls -l version -d 'show the version and exit'
complete -c smith-ls -a '(__smith_sessions)'
