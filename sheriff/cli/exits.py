"""Exit statuses that all commands share."""

import click

FINE = 0
REGRESSION = 1
BAD_INPUT = 2
CANNOT_TELL = 3
BY_OUTCOME = {"pass": FINE, "fail": REGRESSION, "cannot_tell": CANNOT_TELL}


class BadInput(click.ClickException):
    exit_code = BAD_INPUT


class CannotTell(click.ClickException):
    exit_code = CANNOT_TELL
