from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("peers", "0002_archives"),
    ]

    operations = [
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40, unique=True)),
                (
                    "protocol",
                    models.CharField(
                        choices=[("hl7", "HL7 v2"), ("fhir", "FHIR R4")],
                        default="hl7",
                        max_length=8,
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                ("unsigned", models.BooleanField(default=False)),
                ("issuer", models.TextField(blank=True)),
                ("certificate_name", models.TextField(blank=True)),
                ("host", models.TextField(blank=True)),
                ("port", models.PositiveIntegerField(null=True)),
                ("tls", models.BooleanField(default=False)),
                (
                    "accession_field",
                    models.CharField(
                        choices=[
                            ("OBR-18", "OBR-18"),
                            ("OBR-2", "OBR-2 and OBR-18"),
                            ("OBR-3", "OBR-3 and OBR-18"),
                        ],
                        default="OBR-18",
                        max_length=8,
                    ),
                ),
                ("sending_facility", models.TextField(blank=True)),
                ("receiving_application", models.TextField(blank=True)),
                ("receiving_facility", models.TextField(blank=True)),
                ("url", models.TextField(blank=True)),
                ("patient_system", models.TextField(blank=True)),
                ("username", models.TextField(blank=True)),
                ("secret", models.TextField(blank=True)),
                ("token_url", models.TextField(blank=True)),
                ("tested_at", models.DateTimeField(null=True)),
                ("test_error", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
    ]
