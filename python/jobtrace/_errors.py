"""The exceptions. Each message names the place of the problem and, on a second line, its remedy."""


class Error(Exception):
    """Any error of jobtrace's."""

    __module__ = "jobtrace"


class InputError(Error, ValueError):
    """A file or data frame holds something that cannot be used."""

    __module__ = "jobtrace"


class UsageError(Error, ValueError):
    """The arguments make no sense, whatever the data holds."""

    __module__ = "jobtrace"


class FileError(Error, OSError):
    """The operating system refused to read or write a file."""

    __module__ = "jobtrace"


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""

    __module__ = "jobtrace"
