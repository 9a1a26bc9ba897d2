#!/usr/bin/env bash
# The main job, in a scratch home with two made-up transcripts: import, find, read, blame and resume.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT

# Nothing of yours is read or changed: the rest runs with only these variables.
mkdir -p "$scratch"/{bin,shop,.claude/projects/shop,.codex/sessions}
cd "$scratch/shop"
show() {
    printf '\n$ %s\n' "$1"
    env -i HOME="$scratch" PATH="$scratch/bin:$PATH" TERM="${TERM:-dumb}" PAGER=cat examples="$examples" \
        bash -o pipefail -c "$1"
}

place() { sed "s|@PROJECT@|$PWD|g" "$examples/$1" > "$scratch/$2"; }
place claude.jsonl .claude/projects/shop/5b1f0c52-7d3e-4a9b-8c11-0e6f2a7d9c40.jsonl
place codex.jsonl .codex/sessions/rollout-2026-11-05T14-00-00-019a5460-1c00-7000-8000-00000000c0de.jsonl
for tool in claude codex; do
    printf '#!/bin/sh\necho "(a stand-in for %s, started with: $*)"\n' "$tool" > "$scratch/bin/$tool"
    chmod +x "$scratch/bin/$tool"
done

show 'smith-import'
show 'smith-find flaky login timeouts'
show 'smith-find -n 1 flaky login timeouts | smith-cat --brief -C 6'
show 'smith-ls --source claude --ids | smith-diff'
show 'smith-diff --show waiting.py "$(smith-ls --source claude --ids)" > waiting.py'
show 'smith-blame waiting.py:2'
show 'smith-stat --by source,model'

printf '\nClaude Code purges its transcript. Smith puts it back, or hands the session to another agent.\n'
show 'rm -r ~/.claude/projects/shop'
show 'smith-ls --source claude --ids | smith-resume'
show 'smith-ls --source claude --ids | smith-resume --in codex'

printf '\nSmith also records commands, and has an agent of its own, here with a scripted model.\n'
printf 'print("hello"\n' > broken.py
show 'smith-run --no-stdin --name build -- python -m py_compile broken.py || echo "the build failed: status $?"'
show 'smith-run --no-stdin --yes --mock "$examples/demo-turn.jsonl" "Write a greeting script and run it"'
show 'smith-grep SyntaxError'
show 'smith-verify -v --deep'
