"""Write the man pages' options and the shell completions."""

from .generated import generated_files

for path, text in generated_files().items():
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if path.parent.name == "launchers":
        path.chmod(0o755)
