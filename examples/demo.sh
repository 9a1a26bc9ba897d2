#!/usr/bin/env bash
# The main job, in a scratch store: record, run an agent turn, list, search, fork, verify.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/project"
cd "$scratch/project"
export SMITH_DIR=$scratch/store PAGER=cat

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

printf 'print("hello"\n' > broken.py
show 'smith-run --no-stdin --name build -- python -m py_compile broken.py || echo "the build failed: status $?"'
show 'smith-run --no-stdin --name agent --yes --mock "$examples/demo-turn.jsonl" "Write a greeting script and run it"'
show 'smith-ls'
show 'smith-grep -i error | smith-cat'
show 'smith-grep -n 1 --tool bash . agent | smith-fork --before --name retry'
show 'smith-cat --tree retry'
show 'smith-verify -v --deep'
