"""The command line. Each command imports its heavy libraries only when it runs, so `--help` loads none of them."""
