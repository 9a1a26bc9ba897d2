# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-grep -s e -l regexp -d 'a pattern; with several, a line may match any' -x
complete -c smith-grep -s i -l ignore-case -d 'ignore case'
complete -c smith-grep -s E -l extended-regexp -d 'changes nothing: patterns are always extended'
complete -c smith-grep -s F -l fixed-strings -d 'take patterns as plain text'
complete -c smith-grep -s w -l word-regexp -d 'match only whole words'
complete -c smith-grep -s A -l after-context -d 'also print N lines after each match' -x
complete -c smith-grep -s B -l before-context -d 'also print N lines before each match' -x
complete -c smith-grep -s C -l context -d 'also print N lines on either side' -x
complete -c smith-grep -s l -l files-with-matches -d 'print only the id of each session that matches'
complete -c smith-grep -s c -l count -d 'print each such id, a tab, and its number of matching lines'
complete -c smith-grep -s q -l quiet -d 'print nothing, and stop at the first match'
complete -c smith-grep -s m -l max-count -d 'at most N lines from each session' -x
complete -c smith-grep -s n -l limit -d 'at most N lines of output in all' -x
complete -c smith-grep -s k -l kind -d 'only entries of these kinds, separated by commas' -x -a 'user assistant tool system output compaction event'
complete -c smith-grep -l tool -d 'only the calls and results of these tools, separated by commas' -x
complete -c smith-grep -l exclude -d 'leave out these sessions' -x -a '(__smith_sessions)'
complete -c smith-grep -l cwd -d 'only sessions that worked in this folder or below' -x -a '(__fish_complete_directories)'
complete -c smith-grep -l branch -d 'only sessions on this git branch' -x
complete -c smith-grep -l source -d 'only sessions from these tools, such as claude,codex' -x -a 'smith claude codex pi gemini opencode copilot cursor qwen droid openai-agents claude-sdk'
complete -c smith-grep -l touched -d 'only sessions that changed this file' -r -F
complete -c smith-grep -l since -d 'only from this time on: 7d, 2h, today, or an ISO date or time' -x
complete -c smith-grep -l until -d 'only up to this time; a bare date includes that day' -x
complete -c smith-grep -l json -d 'print one JSON object for each line'
complete -c smith-grep -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-grep -s h -l help -d 'show the usage and exit'
complete -c smith-grep -l version -d 'show the version and exit'
complete -c smith-grep -a '(__smith_sessions)'
