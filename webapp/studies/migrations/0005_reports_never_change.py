from collections.abc import Callable
from typing import Any

from django.db import migrations

REFUSAL = "'A signed report never changes.'"
CREATE = {
    "sqlite": [
        "CREATE TRIGGER report_never_changes BEFORE UPDATE ON studies_report "
        f"BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
    ],
    "postgresql": [
        "CREATE FUNCTION refuse_report_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = {REFUSAL}; END $$",
        "CREATE TRIGGER report_never_changes BEFORE UPDATE ON studies_report "
        "FOR EACH ROW EXECUTE FUNCTION refuse_report_change()",
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER report_never_changes"],
    "postgresql": ["DROP FUNCTION refuse_report_change CASCADE"],
}


def running(statements: dict[str, list[str]]) -> Callable[[Any, Any], None]:
    def run(apps: Any, editor: Any) -> None:
        for statement in statements[editor.connection.vendor]:
            editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_signed_reports")]
    operations = [migrations.RunPython(running(CREATE), running(DROP))]
