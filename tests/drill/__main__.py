"""`python -m tests.drill`"""

import logging
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import click

from tests.drill.archive import Archive
from tests.drill.drill import SHORT, Drill, Plan
from tests.drill.record import Record
from tests.drill.setups import Embedded, Production
from tests.system.services import RabbitMQ

SETUPS = {
    "embedded": Embedded,
    "redis": Production,
    "rabbitmq": partial(Production, broker=RabbitMQ),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SETUPS)))
@click.option("--short", is_flag=True, help="The form that the tests run.")
@click.option("--studies", type=click.IntRange(1), help=f"[default: {Plan.studies}]")
@click.option("--keep", is_flag=True, help="Keep the logs even if the drill passes.")
def main(names, short, studies, keep):
    """Run the fault drill on throwaway installations: by default, embedded and then redis."""
    logging.disable()  # the senders' libraries report every refusal
    plan = SHORT if short else Plan()
    plan = replace(plan, studies=studies or plan.studies)
    passed = [run(name, plan, keep) for name in names or ("embedded", "redis")]
    sys.exit(not all(passed))


def run(name, plan, keep):
    folder = Path(mkdtemp(prefix="clearlumen-drill-"))
    click.echo(f"{name}: {plan.studies} studies from {plan.senders} senders, logs in {folder}")
    with (
        SETUPS[name](folder) as setup,
        Archive(folder / "pacs", setup.front.node, plan.senders) as archive,
        Record() as record,
    ):
        if not setup.disk.is_mounted:
            click.echo("  The disk will not be filled: mounting a tmpfs is not allowed.")
        drill = Drill(setup, archive, record)
        drill.strike(plan, announce=lambda fault: click.echo(f"  {fault}"))
        problems = [*drill.settle(), *drill.stop_and_inspect()]
        logs = "".join(site.log.read_text() for site in setup.sites)
        counts = {
            "faults": drill.struck.total(),
            "answered Success": len(archive.answered_success),
            **{f"sent again: {cause}": count for cause, count in archive.refusals.items()},
            **{f"{kind} and {state}": n for (kind, state), n in sorted(drill.outcomes().items())},
            "HL7 acknowledgements lost": record.acknowledgements_lost,
            "unfinished saves swept": logs.count("Deleted the unfinished objects"),
            "problems": len(problems),
        }
    for label, count in counts.items():
        click.echo(f"{count:6}  {label}")
    for problem in problems:
        click.echo(f"  {problem}", err=True)
    if not (problems or keep):
        shutil.rmtree(folder)
    return not problems


if __name__ == "__main__":
    main()
