from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction

from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.commands.shared import operator
from webapp.config.home import KEYS
from webapp.server.keys import accept_key


class Command(BaseCommand):
    help = "Make this process's key the one that every process of the database must hold."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", choices=KEYS)

    @transaction.atomic
    def handle(self, *_: Any, name: str, **options: Any) -> str:
        accept_key(settings.HOME, name)
        record(Action.SETTING_CHANGED, operator(), detail=f"The {name} key was replaced.")
        return f"The {name} key is accepted. Restart every process with it."
