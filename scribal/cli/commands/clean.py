"""Write a scan without its stains, shadows and bleed-through to OUT."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("target", metavar="OUT", type=Path)
    parser.add_argument("--binary", action="store_true", help="black and white only")
    parser.add_argument("--page", metavar="N", type=int, help="this page of the file, from 1")


def run(given: Namespace) -> Result:
    from PIL import ExifTags, Image

    from scribal.files import replacing
    from scribal.formats.image import read_page
    from scribal.recognition.outputs import IMAGE, SOFTWARE

    target = IMAGE.checked(given.target, [given.file])
    page = read_page(given.file, given.page)
    from scribal.methods.sherlock.energy import clean  # torch takes seconds to import

    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SOFTWARE
    with replacing(target) as draft:
        Image.fromarray(clean(page, given.binary)).save(draft, exif=exif)
    return Result({"path": str(given.target)}, [])
