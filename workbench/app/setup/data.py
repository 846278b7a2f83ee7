"""Files in and out."""

from labeling.folder import Folder
from labeling.people import Person
from workbench.app.files.downloading import downloads
from workbench.app.files.uploading import uploads


def show(folder: Folder, person: Person) -> None:
    uploads(folder)
    downloads(folder)
