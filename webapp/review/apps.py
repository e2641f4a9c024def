from django.conf import settings

ORGANISATION = settings.ENVIRONMENT.organisation
