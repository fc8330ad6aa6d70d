"""`scribal clean`."""

from pathlib import Path

from PIL import Image

from scribal.errors import ScribalError
from scribal.files import replacing
from scribal.formats import SUFFIXES, kind_of
from scribal.formats.image import read_page


def clean_file(source: Path, target: Path, binary: bool) -> None:
    if kind_of(target) != "page":
        raise ScribalError(f"{target} must end in one of {', '.join(SUFFIXES['page'])}.")
    page = read_page(source)
    if target.exists() and target.samefile(source):
        raise ScribalError(f"{target} is the scan itself, which cleaning would destroy. Choose another name.")
    from scribal.pages.energy import clean  # last, because torch takes seconds to import

    with replacing(target) as draft:
        Image.fromarray(clean(page, binary)).save(draft)
