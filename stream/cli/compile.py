"""`onefold compile`."""

import typer

from onefold.clustering.kernels.cache import folder
from onefold.clustering.kernels.marking import compile_kernels


def compile() -> None:
    """Compile the kernels now, and not when they are first needed."""
    compile_kernels()
    typer.echo(f"The kernels are in {folder()}")
