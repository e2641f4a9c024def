from django import template

from webapp.recalls.repeats import recalls_answered_by

register = template.Library()
register.filter(recalls_answered_by)
