"""Print docs/reference/settings.md."""

from typing import Any

from webapp.config.environment import PREFIX, SECRETS, Environment

INTRODUCTION = """# Settings

Every setting is an environment variable, and an empty one counts as unset. A value that is not
allowed stops the start with one line that names the variable. `clearlumen doctor` also finds
misspelt names. A variable marked *secret* may instead be given as a file, which the same name
with `_FILE` after it points to.

<!-- Made by `python -m webapp.config.reference > docs/reference/settings.md`. -->

| variable | default | allowed | meaning |
| --- | --- | --- | --- |"""


def page() -> str:
    schemas = Environment.model_json_schema()["properties"]
    rows = [
        (name, _default(schema.get("default")), _allowed(schema), schema["description"])
        for name, schema in schemas.items()
    ]
    rows += [(PREFIX + name, "", "*secret*", meaning) for name, meaning in SECRETS.items()]
    lines = (" ".join(f"| `{name}` | {' | '.join(cells)} |".split()) for name, *cells in rows)
    return "\n".join([INTRODUCTION, *lines])


def _default(value: object) -> str:
    if value in (None, "", []):
        return ""
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _allowed(schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    if "maximum" in schema:
        return f"{schema['minimum']} to {schema['maximum']}"
    choices = schema.get("enum", [True, False] if schema["type"] == "boolean" else [])
    return ", ".join(map(_default, choices))


if __name__ == "__main__":
    print(page())
