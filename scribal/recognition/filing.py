"""`cluster --into`: copies a pile into one folder a hand, in the layout that `enroll` reads."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from PIL import Image

from scribal.corpora.loader import load_page
from scribal.corpora.manifest import Sample
from scribal.errors import ScribalError
from scribal.formats.image_types import is_pdf
from scribal.recognition.labels import NO_HAND
from scribal.recognition.reading import Reading
from scribal.recognition.sources import Source

_LONGEST_NAME = 60  # letters, which leaves room within any file system's limit


def new_folder(target: Source) -> Path:
    """Raises `ScribalError` unless nothing can be lost or mixed up there."""
    folder = Path(target).expanduser()
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ScribalError(f"{target} exists and is not an empty folder. Name a new one for --into.")
    return folder


def file_by_hand(folder: Path, readings: Sequence[Reading], hands: Sequence[int | None]) -> None:
    """The hands' folders appear only once all are complete. The pile is left as it is."""
    digits = len(str(max((hand for hand in hands if hand is not None), default=0)))
    # With the pile's name, or the first hands of two piles would be one writer in a gallery.
    pile = _as_name(readings[0].item.root.resolve().name)[:_LONGEST_NAME]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
            for reading, hand in zip(readings, hands, strict=True):
                _file(reading, Path(draft, NO_HAND if hand is None else f"hand-{hand:0{digits}}-of-{pile}"))
            for finished in list(Path(draft).iterdir()):
                finished.rename(folder / finished.name)
    except OSError as error:
        raise ScribalError(f"Cannot write {folder}: {error.strerror}. Free some space or choose another.") from error


def _file(reading: Reading, folder: Path) -> None:
    """Files that could not be read are not copied. They are named as failures."""
    item = reading.item
    if item.name is not None and len(item.files) > 1:
        folder = _unused(folder, _as_name(item.name), "")
    for file in reading.files:
        folder.mkdir(parents=True, exist_ok=True)
        _copy(item.root, file, folder)


def _as_name(text: str) -> str:
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text)


def _copy(root: Path, file: Sample, folder: Path) -> None:
    source = root / file.path
    stem = source.stem if file.page is None else f"{source.stem[: _LONGEST_NAME - 10]}-page-{file.page}"
    if file.page is None and file.box is None:
        shutil.copy2(source, _unused(folder, stem, source.suffix))
    elif file.page is not None and file.box is None and is_pdf(source):
        _copy_pdf_page(source, file.page, _unused(folder, stem, ".pdf"))
    else:
        page = load_page(root, file, colour=True)
        is_grey = (page == page[..., :1]).all()
        Image.fromarray(page[..., 0] if is_grey else page).save(_unused(folder, stem, ".png"), compress_level=3)


def _copy_pdf_page(source: Path, number: int, target: Path) -> None:
    """As it is, without rendering it."""
    from pypdfium2 import PdfDocument

    with closing(PdfDocument(source)) as whole, closing(PdfDocument.new()) as single:
        single.import_pages(whole, [number - 1])
        single.save(target)


def _unused(folder: Path, stem: str, ending: str) -> Path:
    """Files of one name may come from several of the pile's folders."""
    stem = stem.lstrip(".")[: None if ending else _LONGEST_NAME] or "document"
    path, number = folder / f"{stem}{ending}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{ending}"
    return path
