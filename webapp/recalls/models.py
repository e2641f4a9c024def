from calendar import monthrange
from datetime import MAXYEAR, date, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from webapp.studies.models import Study


class Interval(models.Model):
    """How soon the site repeats a colonoscopy of one indication."""

    class Unit(models.TextChoices):
        WEEK = "week", "weeks"
        MONTH = "month", "months"

    indication = models.CharField(max_length=16, primary_key=True)
    length = models.PositiveSmallIntegerField(
        "within", validators=[MinValueValidator(1), MaxValueValidator(104)]
    )
    unit = models.CharField(max_length=8, choices=Unit, default=Unit.MONTH)
    source = models.CharField(max_length=100)

    def __str__(self) -> str:
        is_years = self.unit == self.Unit.MONTH and not self.length % 12
        length, unit = (self.length // 12, "year") if is_years else (self.length, self.unit)
        return f"{length} {unit}{'s' * (length > 1)}"

    def clean(self) -> None:
        if self.unit == self.Unit.MONTH and (self.length or 0) > 24:
            raise ValidationError({"length": "An interval is at most 2 years."})

    def after(self, day: date) -> date:
        if day.year > MAXYEAR - 3:  # a header may hold any date
            return date.max
        if self.unit == self.Unit.WEEK:
            return day + timedelta(weeks=self.length)
        year, month = divmod(12 * day.year + day.month - 1 + self.length, 12)
        return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


class Status(models.TextChoices):
    OPEN = "open", "Not booked"
    BOOKED = "booked"
    DONE = "done"
    DECLINED = "declined"


class Today(models.Expression):
    """The site's date when the query runs. The database may keep another time zone."""

    output_field = models.DateField()

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return compiler.compile(models.Value(timezone.localdate(), self.output_field))

    def get_group_by_cols(self) -> list[Any]:
        return []


AWAITED = [Status.OPEN, Status.BOOKED]
STANDS = Q(cancelled_because="")


class Recall(models.Model):
    """A repeat that a signed report advises. Only `webapp.recalls.changes` writes it."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="recall")
    due_on = models.DateField()
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    day = models.DateField(null=True)  # of the appointment, or of the repeat
    repeat = models.ForeignKey(Study, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True)
    # The status is kept, since a booking may have to be called off, or the recall may return.
    cancelled_because = models.TextField(blank=True)
    version = models.PositiveIntegerField(default=0)  # tells a page that it is out of date

    class Meta:
        ordering = ["due_on", "id"]

    def __str__(self) -> str:
        return f"recall {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("recall", args=[self.pk])

    @property
    def is_awaited(self) -> bool:
        return self.status in AWAITED and not self.cancelled_because

    @property
    def is_overdue(self) -> bool:
        return self.is_awaited and self.due_on < timezone.localdate()

    @property
    def standing(self) -> str:
        return "Cancelled" if self.cancelled_because else self.get_status_display()

    @property
    def warnings(self) -> list[str]:
        """What somebody has to look into."""
        appointment = self.day if self.status == Status.BOOKED else None
        is_past = bool(appointment and appointment < timezone.localdate())
        if self.cancelled_because:
            call_off = ["Call off the appointment."] if appointment and not is_past else []
            return [self.cancelled_because, *call_off]
        checks = {
            "The appointment has passed.": is_past,
            "It is booked after the due date.": appointment and appointment > self.due_on,
            "The report has to be signed again.": self.is_awaited and self.study.urgency,
        }
        return [words for words, applies in checks.items() if applies]
