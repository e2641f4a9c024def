from datetime import timedelta

from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from webapp.audit.models import Event

PASSWORD = "a long passphrase"
OTHER_PASSWORD = "quite another phrase"


def sign_in(username="alice", password=PASSWORD, **options):
    return Client().post("/login/", {"username": username, "password": password}, **options)


def twice(password=OTHER_PASSWORD):
    return {"new_password1": password, "new_password2": password}


def trail(action, *fields):
    return list(Event.objects.filter(action=action).order_by("pk").values_list(*fields))


def leave_seconds(seconds):
    Session.objects.update(expire_date=timezone.now() + timedelta(seconds=seconds))


def seconds_left():
    return (Session.objects.get().expire_date - timezone.now()).total_seconds()
