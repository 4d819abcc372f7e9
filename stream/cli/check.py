"""`onefold check`."""

from itertools import islice
from typing import Annotated

import typer

from onefold.clustering.check import problems
from onefold.clustering.errors import InputError, StoreDamagedError
from onefold.clustering.migration import bring_up_to_date, is_workers_old_store
from onefold.clustering.storage.store import Store
from onefold.stream.cli.options import State

SHOWN = 20


def check(
    state: State = None,
    compact: Annotated[
        bool, typer.Option("--compact", help="Also rewrite its files without deleted values.")
    ] = False,
) -> None:
    """Verify a store, or all the stores of a stopped worker."""
    if state is None:
        raise InputError("give the store's folder with --state")
    paths = [state] if Store.exists(state) else sorted(filter(Store.exists, state.glob("*/*")))
    if not paths:
        raise InputError(f"there is no store in {state}")
    sound = []
    for path in paths:
        try:
            with Store(path) as store:
                if is_workers_old_store(store):
                    typer.echo(f"{path}: not checked; it is from before an upgrade, and a worker removes it")
                    continue
                bring_up_to_date(store)
                found = list(islice(problems(store), SHOWN))
                if compact and not found:
                    store.erase()
        except StoreDamagedError as error:
            found = [str(error)]
        typer.echo("\n  ".join([f"{path}: {'DAMAGED' if found else 'sound'}", *found]))
        sound.append(not found)
    raise typer.Exit(0 if sound and all(sound) else 1)
