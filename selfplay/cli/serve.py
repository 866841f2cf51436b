"""`gammon serve`."""

from typing import Annotated

import typer

from gammon.errors import InputError
from selfplay.cli.console import ENGINE, PLAYER_HELP, Jacoby, say


def serve(
    player: Annotated[str, typer.Argument(help=PLAYER_HELP)] = ENGINE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 4242,
    host: Annotated[str, typer.Option(help="The address to listen on. The protocol has no passwords.")] = "127.0.0.1",
    cube: Annotated[bool, typer.Option(help="Play with the doubling cube.")] = True,
    jacoby: Jacoby = False,
) -> None:
    """Play as gnubg's external player, so that gnubg's own board can face this player."""
    from gammon.players.server import PlayerServer
    from gammon.rules.situation import Terms
    from selfplay.arena.entrants import entered

    terms = Terms(0, cube, jacoby)
    with entered(player, terms) as entrant:
        try:
            server = PlayerServer((host, port), entrant.player, terms)
        except OSError as fault:
            raise InputError(f"cannot listen on {host}:{port}: {fault.strerror}") from None
        with server:
            address = f"{host}:{server.server_address[1]}"
            say(f"{player} is listening on {address}; Ctrl-C ends it. In gnubg, type:")
            for rule, agreed in (("cube use", cube), ("jacoby", jacoby)):
                say(f"  set {rule} {'on' if agreed else 'off'}")
            say(f"  set beavers 0\n  set player 0 external {address}")
            server.serve_forever()
