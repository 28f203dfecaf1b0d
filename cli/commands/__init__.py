"""The commands. `cli.main` imports only the module of the one that runs."""
