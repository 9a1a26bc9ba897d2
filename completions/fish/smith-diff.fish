# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-diff -l path -d 'only the changes to this file, or in this folder' -r -F
complete -c smith-diff -l stat -d 'print how many lines were added to each file and removed from it'
complete -c smith-diff -l show -d 'print this file as it stood at the entry, or as the session last had it' -r -F
complete -c smith-diff -l reveal -d 'put the secrets back in place of their placeholders'
complete -c smith-diff -l cwd -d 'only sessions that worked in this folder or below' -x -a '(__fish_complete_directories)'
complete -c smith-diff -l branch -d 'only sessions on this git branch' -x
complete -c smith-diff -l source -d 'only sessions from these tools, such as claude,codex' -x -a 'smith claude codex pi gemini opencode copilot cursor qwen droid openai-agents claude-sdk'
complete -c smith-diff -l touched -d 'only sessions that changed this file' -r -F
complete -c smith-diff -l since -d 'only from this time on: 7d, 2h, today, or an ISO date or time' -x
complete -c smith-diff -l until -d 'only up to this time; a bare date includes that day' -x
complete -c smith-diff -l json -d 'print one JSON object for each change'
complete -c smith-diff -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-diff -s h -l help -d 'show the usage and exit'
complete -c smith-diff -l version -d 'show the version and exit'
complete -c smith-diff -a '(__smith_sessions)'
