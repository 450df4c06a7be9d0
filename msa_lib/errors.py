"""Errors that a user can act on. The command line prints them without a traceback."""


class MsaError(Exception):
    """Base of every error below."""


class DataError(MsaError):
    """A data set is missing, or a file is not what it should be."""


class SettingError(MsaError):
    """A parameter has an unknown name or a wrong value."""


class TrainingError(MsaError):
    """A fit diverged or ran out of memory."""


class FormatError(MsaError):
    """A saved model or a record cannot be opened."""
