import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("peers", "0003_destinations"),
        ("studies", "0013_indication"),
    ]

    operations = [
        migrations.RenameField(
            model_name="delivery",
            old_name="owed_at",
            new_name="queued_at",
        ),
        migrations.AddField(
            model_name="delivery",
            name="destination",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deliveries",
                to="peers.destination",
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="peer",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deliveries",
                to="peers.peer",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(("peer", None), ("destination", None), _connector="XOR"),
                name="one_recipient",
            ),
        ),
    ]
