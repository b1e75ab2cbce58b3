"""`upwind config`"""

from typing import Annotated

import typer

from upwind.controller.errors import InputError, suggest


def config(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Leave it out to list them.")] = None,
) -> None:
    """Print a shipped config, to start your own from."""
    from upwind.files.named import SHIPPED

    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if name is None:
        print("\n".join(sorted(shipped)))
    elif name in shipped:
        print(shipped[name].read_text(encoding="utf-8"), end="")
    else:
        raise InputError(f"{name}: no such shipped config; {suggest(name, sorted(shipped))}")
