"""Shell completions from a table of flags. Session names are recorded text, so no shell may expand them."""

from __future__ import annotations

from shlex import quote

from smithlib.cli.flags import Command, Flag

_NOTICE = "# Generated from the command's flags by `make man`."
_SOURCES = {"REF": "sessions", "SESSION": "sessions", "DIR": "folders", "FILE": "files", "PATH": "files"}


def _source(flag: Flag) -> str:
    return "choices" if flag.choices else _SOURCES.get(flag.value, "")


def bash(command: Command) -> str:
    def action(source: str, choices: str = "") -> str:
        return {
            "sessions": "_smith_sessions",
            "folders": "compopt -o dirnames 2>/dev/null",
            "files": "compopt -o default 2>/dev/null",
            "choices": f'COMPREPLY=($(compgen -W {quote(choices)} -- "$2"))',
            "": ":",
        }[source]

    cases = "".join(
        f"        {'|'.join(flag.names)}) {action(_source(flag), ' '.join(flag.choices))}; return ;;\n"
        for flag in command.flags
        if flag.value
    )
    names = " ".join(name for flag in command.flags for name in flag.names)
    function = "_" + command.name.replace("-", "_")
    return f"""{_NOTICE}
_smith_sessions() {{
    local i name store=() typed=${{COMP_WORDS[COMP_CWORD]}}
    for ((i = 1; i < COMP_CWORD - 1; i++)); do
        [[ ${{COMP_WORDS[i]}} == --dir ]] && store=(--dir "${{COMP_WORDS[i + 1]}}")
    done
    while IFS= read -r name; do
        printf -v name %q "$name"
        [[ $name == "$typed"* ]] && COMPREPLY+=("$name")
    done < <(smith-ls "${{store[@]}}" --names 2>/dev/null)
    compopt -o default 2>/dev/null
}}

{function}() {{
    COMPREPLY=()
    case $3 in
{cases}    esac
    if [[ $2 == -* ]]; then
        {action("choices", names)}
    else
        {action(_SOURCES.get(command.operand, "files"))}
    fi
}}
complete -F {function} {command.name}
"""


def zsh(command: Command) -> str:
    actions = {"sessions": "_smith_sessions", "folders": "_files -/", "files": "_files", "": " "}
    lines = []
    for flag in command.flags:
        action = f"({' '.join(flag.choices)})" if flag.choices else actions[_source(flag)]
        description = flag.help.replace("[", r"\[").replace("]", r"\]")
        for name in flag.names:
            value = f"{'=' if name.startswith('--') else '+'}[{description}]:{flag.value}:{action}"
            lines.append(quote("*" * flag.repeat + name + (value if flag.value else f"[{description}]")))
    lines.append(quote(f"*:{command.operand or 'argument'}:{actions[_SOURCES.get(command.operand, 'files')]}"))
    specifications = " \\\n    ".join(lines)
    return f"""#compdef {command.name}
{_NOTICE}
_smith_sessions() {{
    local -a names store
    [[ -n ${{opt_args[--dir]}} ]] && store=(--dir "${{(Q)opt_args[--dir]}}")
    names=(${{(f)"$(smith-ls $store --names 2>/dev/null)"}})
    compadd -a names || _files
}}

_arguments -s -S \\
    {specifications}
"""


def fish(command: Command) -> str:
    sessions = "-a '(__smith_sessions)'"
    actions = {
        "sessions": f"-x {sessions}",
        "folders": "-x -a '(__fish_complete_directories)'",
        "files": "-r -F",
        "": "-x",
    }
    lines = []
    for flag in command.flags:
        names = " ".join(f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1]}" for name in flag.names)
        action = (
            f"-x -a {quote(' '.join(flag.choices))}" if flag.choices else actions[_source(flag)] if flag.value else ""
        )
        lines.append(f"complete -c {command.name} {names} -d {quote(flag.help)} {action}".rstrip())
    if _SOURCES.get(command.operand) == "sessions":
        lines.append(f"complete -c {command.name} {sessions}")
    body = "\n".join(lines)
    return f"""{_NOTICE}
function __smith_sessions
    set -l words (commandline -opc)
    set -l store
    if set -l at (contains -i -- --dir $words)
        set store --dir $words[(math $at + 1)]
    end
    smith-ls $store --names 2>/dev/null
end

{body}
"""
