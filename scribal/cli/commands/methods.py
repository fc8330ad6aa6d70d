"""List the methods that --model and the experiments know."""

from argparse import ArgumentParser, Namespace

from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def run(given: Namespace) -> Result:
    from scribal.methods.registry import entries

    methods = [{"name": entry.name, "kind": entry.kind, "trains": entry.trains} for entry in entries().values()]
    width = max(len(entry) for entry in entries())
    lines = [f"{own['name']:{width}}  {own['kind']:4}  {'trains' if own['trains'] else ''}".rstrip() for own in methods]
    return Result(methods, lines)
