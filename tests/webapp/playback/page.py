"""The portal, and a page that holds the player alone."""

from django.http import HttpResponse
from django.template import engines
from django.urls import path

from webapp.accounts.roles import Role, allow
from webapp.server import urls
from webapp.studies.models import Study

PAGE = """{% extends "base.html" %}{% load playback %}{% block content %}
{% player result result.findings %}<button data-seek-s="4.6">Worst frame</button>
{% endblock %}"""


@allow(Role.CLINICIAN)
def alone(request, pk):
    context = {"result": Study.objects.get(pk=pk).result}
    return HttpResponse(engines["django"].from_string(PAGE).render(context, request))


urlpatterns = [path("alone/<int:pk>", alone), *urls.urlpatterns]
