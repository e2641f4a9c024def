"""The model moves here from `operations`. Its table stays as it is."""

from django.db import migrations, models

MODEL = migrations.CreateModel(
    name="RemovedObject",
    fields=[
        (
            "instance",
            models.OneToOneField(
                on_delete=models.CASCADE,
                primary_key=True,
                related_name="+",
                serialize=False,
                to="studies.instance",
            ),
        ),
        ("pixel_digest", models.CharField(blank=True, max_length=64)),
        (
            "study",
            models.ForeignKey(
                on_delete=models.CASCADE,
                related_name="removed_objects",
                to="studies.study",
            ),
        ),
    ],
    options={"db_table": "operations_removedobject"},
)


class Migration(migrations.Migration):
    dependencies = [("studies", "0015_report_advice"), ("operations", "0003_removed_objects")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=[MODEL])]
