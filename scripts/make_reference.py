"""Print docs/commands.md, which is what `--help` says."""

import os
import subprocess
import sys

COMMANDS = ["", "fit", "components", "project", "plot", "report", "compare-sklearn"]
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from --help. -->

Give a command one or more data files, and it finds their components before it does its own work. To use a saved model
instead, add `-m MODEL`. You can then leave out the data if the command needs no rows. With `-m`, `-k` keeps the model's
first components, and `--missing` overrides its policy for missing values. Any other option that would change the fit
is an error.

Results go to standard output, or to the file that `-o` names. The log goes to standard error.
[Shared options](#shared-options) are listed once, at the end.
"""


def help_text(command: str) -> str:
    environment = {"PATH": os.environ["PATH"], "COLUMNS": "110", "PYTHONIOENCODING": "utf-8"}
    arguments = [sys.executable, "-m", "pca_cli", *command.split(), "--help"]
    text = subprocess.run(arguments, env=environment, capture_output=True, encoding="utf-8", check=True).stdout
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def reference() -> str:
    sections, shared = [INTRODUCTION], ""
    for command in COMMANDS:
        text = help_text(command)
        if command:
            shared = text[text.index("╭─ Fitting") : text.rindex("╯") + 2]
            text = text.replace(shared, "")
        sections.append(f"## {f'pca {command}'.strip()}\n\n```text\n{text}\n```\n")
    return "\n".join([*sections, f"## Shared options\n\n```text\n{shared}```\n"])


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
