"""The page corpora whose file names say all."""

import re

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample

CVL_FILE = r"(?P<writer>\d{4})-(?P<text>\d)(?:(?P<cropped>-cropped)|(?P<line>-\d+)|(?P<word>-\d+-\d+[^/]*))?\.\w+"
CEDAR_FILE = r"(?P<writer>\d{4})(?P<letter>[abc])[^/]*"
CEDAR_SIGNATURE = r"(?P<kind>original|forgeries)_(?P<writer>\d+)_\d+\.\w+"
KHATT_FILE = r"AHTD3A(?P<writer>\d{4})_Para(?P<paragraph>\d)(?P<line>_\d+)?\.\w+"
COPISTE_FILE = r"(?P<page>(?P<writer>(?:[a-z]+_)?wikitexte_\d{4}(?:_double)?)\w*)\.\w+"
WILL_FILE = r"(?:TestamentsDePoilus_will_)?(?P<page>(?P<writer>(?:AN|AD\d\d)_\d{4})-\d+)\.\w+"
_CVL_PARTS = ("cropped", "line", "page", "word")  # in order of preference


def cvl(listing: Listing) -> Manifest:
    """`0001-1-cropped.tif`, `lines/0001/0001-1-0.tif`, `pages/0001-1.tif` or `words/0001/0001-1-0-0-word.tif` (writer,
    text), in any folders and any image format. The first of these that is there is read."""
    files = listing.matching(CVL_FILE)
    chosen = min((_cvl_part(match) for _, match in files), key=_CVL_PARTS.index, default=None)
    samples = [
        Sample(path, match["writer"], f"{match['writer']}-{match['text']}", printed=chosen == "page")
        for path, match in files
        if _cvl_part(match) == chosen
    ]
    return Manifest(listing.root, samples)


def _cvl_part(match: re.Match[str]) -> str:
    return match.lastgroup if match.lastgroup in _CVL_PARTS else "page"


def cedar(listing: Listing) -> Manifest:
    """Letters, or words cut from them: `0001a.png`, `0001a_num1.png` (writer, letter a to c)."""
    files = listing.matching(CEDAR_FILE)
    return Manifest(listing.root, [Sample(path, m["writer"], m["writer"] + m["letter"].lower()) for path, m in files])


def cedar_signatures(listing: Listing) -> Manifest:
    """`full_org/original_<writer>_<n>.png` and `full_forg/forgeries_<writer>_<n>.png`."""
    files = listing.matching(CEDAR_SIGNATURE)
    samples = [Sample(path, m["writer"], forged=m["kind"].lower() != "original") for path, m in files]
    return Manifest(listing.root, samples)


def khatt(listing: Listing) -> Manifest:
    """Lines, `AHTD3A0001_Para2_1.tif`, or else paragraphs, `AHTD3A0001_Para2.tif` (writer, paragraph)."""
    files = listing.matching(KHATT_FILE)
    files = [(path, match) for path, match in files if match["line"]] or files
    return Manifest(listing.root, [Sample(path, m["writer"], f"{m['writer']}-{m['paragraph']}") for path, m in files])


def copiste(listing: Listing) -> Manifest:
    """`wikitexte_0001_1.jpg` or `imp_wikitexte_0022.jpg` (volunteer, page), in any folders."""
    return _named_pages(listing, COPISTE_FILE)


def wills(listing: Listing) -> Manifest:
    """`TestamentsDePoilus_will_AN_0001-0.jpg` (will, page), in any folders. Each will is taken as one writer's."""
    return _named_pages(listing, WILL_FILE)


def _named_pages(listing: Listing, pattern: str) -> Manifest:
    return Manifest(listing.root, [Sample(path, m["writer"], m["page"]) for path, m in listing.matching(pattern)])
