from click.testing import CliRunner

from sheriff.cli import main


def invoke(*arguments, status=None, stdin=None, **environment):
    """Runs a `sheriff` command in this process. With `status`, it must end so."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, environment, catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    return result
