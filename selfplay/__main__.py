"""`python -m selfplay` is the `gammon` command, in the form that `torchrun -m` starts."""

from selfplay.cli.main import main

main()
