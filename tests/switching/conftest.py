from tests.cli.conftest import clean_environment, cli  # noqa: F401 - fixtures
