"""An object whose column is undeclared would be missing from backups, and could be swept."""

from django.apps import apps

from tests.webapp.accounts.furnished import furnish
from webapp.storage.columns import file_columns, object_names


def test_every_stored_object_is_named(push, work, video, tmp_path, client_as, objects, stored):
    furnish(push, work, video, tmp_path, client_as("clinician"))
    names = {str(path.relative_to(objects)) for path in stored("")}
    assert {name.partition("/")[0] for name in names} >= {"received", "results", "reports"}
    assert set(object_names(apps.get_models())) == names


def test_every_column_called_a_file_is_declared():
    called_so = {
        (model, field.name)
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.name.rpartition("_")[2] in ("file", "files")
    }
    assert called_so <= set(file_columns(apps.get_models()))
