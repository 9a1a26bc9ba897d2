# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-cat -s a -l all -d 'every branch, in file order'
complete -c smith-cat -l leaf -d 'the branch that ends at entry N' -x
complete -c smith-cat -l tree -d 'draw the branches, one line to an entry'
complete -c smith-cat -l effective -d 'what the model would be sent'
complete -c smith-cat -s C -l context -d 'add N neighbours on the branch around each entry named' -x
complete -c smith-cat -l tail -d 'only the last N entries' -x
complete -c smith-cat -s k -l kind -d 'only entries of these kinds, separated by commas' -x -a 'user assistant tool system output compaction event'
complete -c smith-cat -l since -d 'only from this time on: 7d, 2h, today, or an ISO date or time' -x
complete -c smith-cat -l until -d 'only up to this time; a bare date includes that day' -x
complete -c smith-cat -l brief -d 'only the prompts and replies, and one line for each tool call'
complete -c smith-cat -l full -d 'fold nothing, and show injected text too'
complete -c smith-cat -l max-bytes -d 'cut each entry'"'"'s text to N bytes' -x
complete -c smith-cat -l budget -d 'fit the whole output in this many bytes, such as 8000 or 8k' -x
complete -c smith-cat -l reveal -d 'show the values that were masked, which takes the key that sealed them'
complete -c smith-cat -s f -l follow -d 'go on printing new entries until the writer ends'
complete -c smith-cat -s F -l follow-forever -d 'follow across writers, until interrupted'
complete -c smith-cat -l format -d 'pretty, text, json, markdown, html, raw or source (default: pretty on a terminal, else text)' -x -a 'pretty text json markdown html raw source'
complete -c smith-cat -l json -d 'the same as --format json'
complete -c smith-cat -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-cat -s h -l help -d 'show the usage and exit'
complete -c smith-cat -l version -d 'show the version and exit'
complete -c smith-cat -a '(__smith_sessions)'
