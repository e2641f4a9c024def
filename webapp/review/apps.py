from typing import Annotated

from django.apps import AppConfig
from pydantic import BaseModel, Field

from webapp.config.environment import read_variables


class Variables(BaseModel):
    # DICOM requires one of a verified report, in at most 64 characters and without a backslash.
    organisation: Annotated[str, Field(pattern=r"^[^\\\x00-\x1f]{1,64}$")] = "Endoscopy unit"


ORGANISATION = read_variables(Variables).organisation  # here, a bad value stops the start


class ReviewConfig(AppConfig):
    name = "webapp.review"
