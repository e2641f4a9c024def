from webapp.config.environment import PREFIX, read_environment


def set_variables(settings, monkeypatch, **variables):
    """As if the process had started with them. The prefix may be left out."""
    for name, value in variables.items():
        monkeypatch.setenv(PREFIX + name.removeprefix(PREFIX), str(value))
    settings.ENVIRONMENT = read_environment()
