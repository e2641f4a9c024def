"""Find the command that the user named. Its libraries load only then, so help is quick."""

import sys
import warnings
from importlib import import_module

import click

# The summary of each command, by the package that holds its module.
SUMMARIES = {
    "commands": {
        "demo": "Run everything in a throwaway home, with a stand-in PACS.",
        "serve": "Run the DICOM node, the workers and the portal.",
        "health": "Tell a container whether its processes are up.",
        "doctor": "Check that this installation can work.",
        "analyze": "Score one recording, or many into a table.",
        "score-frames": "Score single images.",
        "django": "Run a Django management command.",
    },
    "commands.administration": {
        "peer": "Manage the archives that may send studies.",
        "ehr": "Manage the hospital records that get signed reports.",
        "study": "List the studies received, or retry a failed one.",
        "user": "Manage portal accounts.",
        "token": "Manage the tokens of the REST API.",
        "pull": "Fetch old studies from an archive.",
        "bundle": "Manage the model bundles of this site.",
        "audit": "Verify the audit trail.",
        "backup": "Copy all state into a folder.",
        "restore": "Load a backup into an empty installation.",
    },
    "commands.training": {
        "export-labels": "Write labels and signed scores for training and evaluation.",
        "train": "Train a model bundle.",
        "evaluate": "Compare a model bundle with raters.",
        "fit-forest": "Fit a CC-Clear forest to raters' scores of capsule clips.",
        "fit-thresholds": "Fit the BBPS segment rule to raters' scores.",
    },
}
PACKAGES = {name: package for package, names in SUMMARIES.items() for name in names}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(PACKAGES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in PACKAGES:
            return None
        module = import_module(f"webapp.{PACKAGES[cmd_name]}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for package, summaries in SUMMARIES.items():
            with formatter.section(package.rpartition(".")[2].capitalize()):
                formatter.write_dl(list(summaries.items()))


@click.group(cls=LazyCommands)
@click.version_option(package_name="clearlumen")
def main() -> None:
    """Score bowel preparation in colonoscopy and colon-capsule video."""
    if not sys.warnoptions:
        # The DICOM libraries' warnings quote header values, which may name a patient.
        warnings.simplefilter("ignore")
