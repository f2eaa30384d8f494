"""The subcommands of the pairgwas program."""
