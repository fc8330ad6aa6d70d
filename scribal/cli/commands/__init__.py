"""One module a command. They import the library only inside `run`, so that `--help` is instant."""
