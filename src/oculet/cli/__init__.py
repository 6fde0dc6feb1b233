"""The `oculet` command. Each command imports its work when it runs, to start quickly."""
