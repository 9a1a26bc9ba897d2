# Generated from the command's flags by `make man`.
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

complete -c smith-run -l name -d 'name the session' -x
complete -c smith-run -l resume -d 'continue this session; SESSION:N branches at entry N' -x -a '(__smith_sessions)'
complete -c smith-run -s c -l continue -d 'continue the newest session of this folder'
complete -c smith-run -l cwd -d 'the folder to work in (default: the resumed session'"'"'s, else the current one)' -x -a '(__fish_complete_directories)'
complete -c smith-run -l observe -d 'watch this session, read-only; without one, pick it from a list' -x -a '(__smith_sessions)'
complete -c smith-run -l model -d 'the model, such as anthropic/NAME or openai/NAME (default: $SMITH_MODEL)' -x
complete -c smith-run -l base-url -d 'the address of a compatible server' -x
complete -c smith-run -l mock -d 'a scripted model: one JSON reply to a line' -r -F
complete -c smith-run -s y -l yes -d 'run tools without asking'
complete -c smith-run -l max-turns -d 'at most N requests to the model for each prompt (default: 200)' -x
complete -c smith-run -l context-window -d 'the model takes N tokens (default: as its server says)' -x
complete -c smith-run -l compact -d 'summarise the older context of the resumed session first'
complete -c smith-run -l pty -d 'give the command a terminal even if standard output is none'
complete -c smith-run -l no-stdin -d 'do not read standard input'
complete -c smith-run -l id-file -d 'write the session'"'"'s id to this file' -r -F
complete -c smith-run -l json -d 'print entries as JSON as they are committed'
complete -c smith-run -l rpc -d 'serve JSON-RPC 2.0 on stdin and stdout'
complete -c smith-run -l hot -d 'with --rpc: keep at most N sessions expanded in memory' -x
complete -c smith-run -l cold-bytes -d 'with --rpc: keep at most N bytes of encoded sessions in memory' -x
complete -c smith-run -l dir -d 'a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)' -x -a '(__fish_complete_directories)'
complete -c smith-run -s h -l help -d 'show the usage and exit'
complete -c smith-run -l version -d 'show the version and exit'
