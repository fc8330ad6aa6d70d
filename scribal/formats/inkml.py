"""W3C InkML, as CROHME, Word and OneNote write it."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from scribal.formats.ink import Ink, stroke_starts

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_VALUE = re.compile(r"""([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[TF*?])""")
_DIFFERENCE_ORDER = {"!": 0, "'": 1, '"': 2}


@dataclass
class _Channels:
    names: list[str] = field(default_factory=lambda: ["X", "Y"])
    scales: dict[str, float] = field(default_factory=lambda: {"T": 0.001})


def parse_xml(content: bytes) -> Element:
    """The tree, with no namespaces in its tags. Entities are refused, so no other file is read."""
    try:
        root = ElementTree.fromstring(content)
    except (ParseError, DefusedXmlException, LookupError) as error:
        raise ValueError(f"not plain, well-formed XML ({error})") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def parse_inkml(content: bytes) -> Ink:
    root = parse_xml(content)
    if root.tag != "ink":
        raise ValueError(f"its root is <{root.tag}>, which is neither InkML nor IAM-OnDB")
    by_id = {name: element for element in root.iter() if (name := element.get(_ID) or element.get("id"))}
    defined_only = {trace for definitions in root.iter("definitions") for trace in definitions.iter("trace")}
    group_context = {
        child: group.get("contextRef") for group in root.iterfind(".//traceGroup[@contextRef]") for child in group
    }
    current, strokes = _channels(root, by_id), []
    for element in root.iter():
        if element.tag == "context" and element in root:
            current = _channels(element, by_id) or current
        elif element.tag == "trace" and element.get("type") != "penUp" and element not in defined_only:
            context = by_id.get((element.get("contextRef") or group_context.get(element) or "").lstrip("#"))
            channels = None if context is None else _channels(context, by_id)
            strokes.append(_stroke(element.text or "", channels or current or _Channels()))
    points = np.concatenate([np.empty((0, 3)), *strokes])
    timed = not np.isnan(points[:, 2]).any()
    return Ink(points[:, :2], points[:, 2] if timed else None, stroke_starts([len(stroke) for stroke in strokes]))


def _channels(scope: Element, by_id: dict[str, Element]) -> _Channels | None:
    """The first trace format in `scope` or in what it refers to."""
    references = (scope.get(name, "").lstrip("#") for name in ("traceFormatRef", "inkSourceRef", "contextRef"))
    for source in (scope, *(by_id[name] for name in references if name in by_id)):
        if (trace_format := next(source.iter("traceFormat"), None)) is None:
            continue
        declared = {channel.get("name", "").upper(): channel for channel in trace_format.iter("channel")}
        channels = _Channels(list(declared))
        if "T" in declared and declared["T"].get("units") == "s":
            channels.scales["T"] = 1
        for name in declared.keys() & {"X", "Y"}:
            # Some tablets count x and y in different units.
            resolution = source.find(f".//channelProperty[@channel='{name}'][@name='resolution']")
            per_unit = 0 if resolution is None else float(resolution.get("value", 0))
            channels.scales[name] = (-1 if declared[name].get("orientation") == "-ve" else 1) / (per_unit or 1)
        return channels
    return None


def _stroke(text: str, channels: _Channels) -> np.ndarray:
    """(n, 3): x, y and seconds (NaN where there are none)."""
    if _VALUE.sub("", text).replace(",", "").strip():
        raise ValueError("a trace holds text that is not a number")
    points = [values for point in text.split(",") if (values := _VALUE.findall(point))]
    stroke = np.full((len(points), 3), np.nan)
    for column, name in enumerate("XYT"):
        if name in channels.names and all(channels.names.index(name) < len(point) for point in points):
            index = channels.names.index(name)
            stroke[:, column] = np.multiply(_undo_differences([p[index] for p in points]), channels.scales.get(name, 1))
        elif name != "T":
            raise ValueError(f"a point has no {name} value")
    return stroke


def _undo_differences(values: list[tuple[str, str]]) -> list[float]:
    """A prefix makes this and later values absolute (!), first differences (') or second differences (")."""
    order, position, velocity, number, decoded = 0, 0.0, 0.0, 0.0, []
    for prefix, text in values:
        order = _DIFFERENCE_ORDER.get(prefix, order)
        number = number if text in "*?" else float(text)
        velocity = (number - position, number, velocity + number)[order]
        position = position + velocity if order else number
        decoded.append(position)
    return decoded
