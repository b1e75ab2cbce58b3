"""`upwind drive`"""

from upwind.cli.options import DEFAULT_OUT, ConfigName, DryRun, Json, Out, Overrides, PolicyName, Seed


def drive(
    config: ConfigName,
    dry_run: DryRun = False,
    policy: PolicyName = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Run a mission on the real robot. On a terminal it waits for Enter before it moves."""
    from upwind.cli.progress import StatusLines, announce_compiling
    from upwind.cli.summary import report
    from upwind.config import load_config
    from upwind.driving import run

    announce_compiling()
    loaded = load_config(config, overrides or (), policy)
    report(run.drive(loaded, seed, out, dry_run=dry_run, watch=StatusLines()), as_json)
