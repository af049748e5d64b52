"""Print the requirements, with those of the extra `all`, each pinned to the lowest release that it allows."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    for requirement in project["dependencies"] + project["optional-dependencies"]["all"]:
        print(requirement.split(",<")[0].replace(">=", "=="))
