"""Find the command that the user named. Its libraries load only then, so help is quick."""

import sys
import warnings
from importlib import import_module

import click

SUMMARIES = {
    "demo": "Run everything in a throwaway home, with a stand-in PACS.",
    "serve": "Run the DICOM node, the workers and the portal.",
    "peer": "Manage the archives that may send studies.",
    "ehr": "Manage the hospital records that get signed reports.",
    "study": "List the studies received, or retry a failed one.",
    "user": "Manage portal accounts.",
    "token": "Manage the tokens of the REST API.",
    "pull": "Fetch old studies from an archive.",
    "bundle": "Manage the model bundles of this site.",
    "export-labels": "Write labels and signed scores for training and evaluation.",
    "audit": "Verify the audit trail.",
    "health": "Tell a container whether its processes are up.",
    "doctor": "Check that this installation can work.",
    "backup": "Copy all state into a folder.",
    "restore": "Load a backup into an empty installation.",
    "analyze": "Score one recording, or many into a table.",
    "score-frames": "Score single images.",
    "train": "Train a model bundle.",
    "evaluate": "Compare a model bundle with raters.",
    "fit-forest": "Fit a CC-Clear forest to raters' scores of capsule clips.",
    "fit-thresholds": "Fit the BBPS segment rule to raters' scores.",
    "django": "Run a Django management command.",
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        module = import_module(f"webapp.commands.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))


@click.group(cls=LazyCommands)
@click.version_option(package_name="clearlumen")
def main() -> None:
    """Score bowel preparation in colonoscopy and colon-capsule video."""
    if not sys.warnoptions:
        # The DICOM libraries' warnings quote header values, which may name a patient.
        warnings.simplefilter("ignore")
