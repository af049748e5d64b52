"""The commands. Each imports its heavy libraries when it runs, so that `--help` loads none."""
