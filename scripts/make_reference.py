"""Print docs/commands.md, which is what `--help` says."""

import os
import subprocess
import sys

COMMANDS = ["", "fit", "components", "project", "plot", "report", "compare-sklearn"]
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from --help. -->

Each command takes `DATA...` and fits it, unless `-m` gives a saved model. With a model, DATA can be left out
where no rows are needed, `-k` keeps its first components, `--missing` overrides its policy, and any other option that
shapes the fit is a usage error. Results go to standard output or `-o`; the account goes to standard error.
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
