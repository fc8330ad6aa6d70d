"""Lines of text in the layout formats of archives: ALTO and PAGE XML are read, and PAGE XML is written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

import numpy as np
from defusedxml import ElementTree

from scribal.errors import UnreadableFile
from scribal.files import digest

PAGE_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_FURTHEST = 10  # page widths; a point beyond this is a broken number


@dataclass(frozen=True)
class TextLine:
    polygon: np.ndarray  # (n, 2) x and y
    baseline: np.ndarray | None = None  # (n, 2), from the left of the upright line to its right
    zone: str = ""  # the type of its region, such as SegmOnto's "MainZone"


@dataclass(frozen=True)
class Layout:
    size: tuple[float, float]  # width and height, in the units of the lines
    lines: tuple[TextLine, ...]

    def fitted_to(self, width: int, height: int) -> tuple[TextLine, ...]:
        """The lines in the pixels of an image of the page, which may be a reduced copy."""
        scale = np.array([width, height]) / self.size
        return tuple(
            replace(
                line, polygon=line.polygon * scale, baseline=None if line.baseline is None else line.baseline * scale
            )
            for line in self.lines
        )


def layout_beside(image: Path) -> Path | None:
    """The XML file of the same name: next to the image, or in `page/` or `alto/` as Transkribus exports it."""
    for folder in ("", "page", "alto"):
        path = image.parent / folder / f"{image.stem}.xml"
        if path.is_file():
            return path
    return None


def read_layout(path: Path | str) -> Layout:
    """The first page of an ALTO or PAGE file of any version."""
    try:
        root = ElementTree.parse(path).getroot()
        page = root.find(".//{*}Page")
        if page is None:
            raise ValueError("it has no Page element")
        if root.tag.endswith("PcGts"):
            size = float(page.attrib["imageWidth"]), float(page.attrib["imageHeight"])
            lines = tuple(_page_lines(page))
        else:
            size = float(page.attrib["WIDTH"]), float(page.attrib["HEIGHT"])
            lines = tuple(_alto_lines(root, page))
        if not (min(size) > 0 and np.isfinite(size).all()):
            raise ValueError("its page has no size")
        for line in lines:
            points = line.polygon if line.baseline is None else np.concatenate([line.polygon, line.baseline])
            if not (np.abs(points) < _FURTHEST * max(size)).all():
                raise ValueError("a line lies far outside its page")
    except (OSError, ParseError, ValueError, LookupError) as error:
        raise UnreadableFile(path, f"not a whole ALTO or PAGE file ({error}); export it again") from error
    return Layout(size, tuple(line for line in lines if len(line.polygon) >= 3))


def as_page_xml(image: str, size: tuple[int, int], rotation: float, hands: Mapping[int, Sequence[TextLine]]) -> str:
    """A text region for each hand. `rotation` is the clockwise turn, in degrees, that puts the page upright."""
    root = Element("PcGts", xmlns=PAGE_NAMESPACE)
    metadata = SubElement(root, "Metadata")
    now = datetime.now(UTC).isoformat(timespec="seconds")
    for name, text in (("Creator", "Scribal"), ("Created", now), ("LastChange", now)):
        SubElement(metadata, name).text = text
    name = "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in image)
    page = SubElement(root, "Page", imageFilename=name, imageWidth=str(size[0]), imageHeight=str(size[1]))
    page.set("orientation", f"{180 - (180 - rotation) % 360:g}")
    for hand, lines in hands.items():
        region = SubElement(page, "TextRegion", id=f"hand{hand}", custom=f"hand {{index:{hand};}}")
        region.set("production", "handwritten-cursive")
        points = np.concatenate([line.polygon for line in lines])
        (left, top), (right, bottom) = points.min(0), points.max(0)
        SubElement(region, "Coords", points=_as_text(_corners(left, top, right, bottom), size))
        for number, line in enumerate(lines):
            element = SubElement(region, "TextLine", id=f"hand{hand}_line{number}")
            SubElement(element, "Coords", points=_as_text(line.polygon, size))
            if line.baseline is not None:
                SubElement(element, "Baseline", points=_as_text(line.baseline, size))
    indent(root)
    content = '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n"
    return content + _seal(content)


def is_unedited_export(path: Path) -> bool:
    """Whether `as_page_xml` wrote the file, and nothing has changed it since."""
    text, _, seal = path.read_text(encoding="utf-8", errors="replace").rpartition("</PcGts>\n")
    return seal == _seal(f"{text}</PcGts>\n")


def _seal(text: str) -> str:
    return f"<!-- Scribal {digest(text.encode())} -->\n"


def _alto_lines(root: Element, page: Element) -> Iterator[TextLine]:
    labels = {tag.get("ID"): tag.get("LABEL", "") for tag in root.iterfind(".//{*}Tags/*")}
    for block in page.iterfind(".//{*}TextBlock"):
        for line in block.iterfind("{*}TextLine"):
            outline = line.find("{*}Shape/{*}Polygon")
            if outline is not None:
                polygon = _points(outline.attrib["POINTS"])
            else:
                left, top, width, height = (float(line.get(key, 0)) for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
                polygon = _corners(left, top, left + width, top + height)
            yield TextLine(polygon, _baseline(line.get("BASELINE", "")), labels.get(block.get("TAGREFS"), ""))


def _page_lines(page: Element) -> Iterator[TextLine]:
    for region in page.iterfind(".//{*}TextLine/.."):
        for line in region.iterfind("{*}TextLine"):
            outline, baseline = line.find("{*}Coords"), line.find("{*}Baseline")
            if outline is not None:
                # Before 2013, each point was an element.
                listed = outline.get("points") or " ".join(f"{point.get('x')},{point.get('y')}" for point in outline)
                base = "" if baseline is None else baseline.get("points", "")
                yield TextLine(_points(listed), _baseline(base), region.get("type", ""))


def _points(text: str) -> np.ndarray:
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 2)


def _baseline(text: str) -> np.ndarray | None:
    """ALTO before 4.2 gives only a height, which tells no direction."""
    return _points(text) if len(text.replace(",", " ").split()) >= 4 else None


def _corners(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _as_text(points: np.ndarray, size: tuple[int, int]) -> str:
    inside = np.rint(points).clip(0, np.array(size) - 1).astype(int)
    return " ".join(f"{x},{y}" for x, y in inside.tolist())
