"""An estimate as one page for a manager."""

from pathlib import Path

from calibration.production.quality.estimates import Estimate
from labeling.errors import InputError
from labeling.folder import Folder
from labeling.state import read_section
from labeling.whole_files import check_destination
from workbench import quality_words
from workbench.report.rendering import Block, Heading, as_html, as_markdown

_PAGES = {".html": as_html, ".htm": as_html, ".md": as_markdown}


def check_page_name(path: Path) -> None:
    check_destination(path)
    if path.suffix.lower() not in _PAGES:
        raise InputError(f"{path}: the page's name must end in .html or .md.")


def estimate_page(folder: Folder, result: Estimate, suffix: str = ".html") -> str:
    """It holds no conversation text."""
    blocks: list[Block] = [
        Heading(1, quality_words.headline(result)),
        read_section(folder, "notice", str, ""),
        list(map(quality_words.change_sentence, result.changes)),
        quality_words.changes(result),
        [*result.problems, *quality_words.remarks(result)],
        Heading(2, f"The figures, with the judge {result.judge}"),
        quality_words.estimates(result),
    ]
    return _PAGES[suffix.lower()](blocks)
