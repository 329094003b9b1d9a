"""Errors that the user can mend. The command line and the API show their message as it is."""


class InputError(Exception):
    """Input that cannot be used. The message names the cause, and the field or line where there is one."""


class TooLargeError(InputError):
    """Input past a stated limit of size."""
