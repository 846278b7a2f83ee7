"""The parts of Set-up through which files come in and go out."""

from tempfile import TemporaryDirectory

from labeling.folder import Folder


def scratch(folder: Folder) -> TemporaryDirectory[str]:
    """Named as an unfinished file is, so that a later command removes what a killed server leaves."""
    return TemporaryDirectory(prefix=".unfinished-", dir=folder.live)
