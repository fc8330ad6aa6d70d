"""W3C InkML, as CROHME, Word and OneNote write it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from scribal.formats import tablet
from scribal.formats.ink import MAX_POINTS, Ink, stroke_starts
from scribal.formats.inkml_context import Context, Definitions
from scribal.formats.inkml_values import trace_values, values_per_point

_X, _Y, _TIME, _FORCE, _SWITCH = range(5)  # the columns of `trace_values`
_NO_INK = ("definitions", "annotation", "annotationXML")


@dataclass(frozen=True)
class _Piece:
    """A trace, or the points of it that a view selects."""

    trace: Element
    context: Context
    first: int = 0
    end: int = MAX_POINTS + 1


_Tree = _Piece | list["_Tree"]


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
    definitions = Definitions(root)
    try:
        return _ink(_Page(root, definitions).pieces, definitions)
    except RecursionError:
        raise ValueError("its references run in a circle or are nested too deeply") from None


class _Page:
    """The pieces of ink that a file shows, in its order. A trace under `<definitions>` shows only through a view."""

    def __init__(self, root: Element, definitions: Definitions) -> None:
        self.pieces: list[_Piece] = []
        self._definitions = definitions
        self._defined = {trace for block in root.iter("definitions") for trace in block.iter("trace")}
        self._visits = 0
        current = Context()
        for element in root:
            if element.tag == "context":
                current = definitions.resolve(element, current)
            elif element.tag == "traceFormat":
                current = replace(current, trace_format=element, ink_source=definitions.first_declared.ink_source)
            else:
                self._show(element, current)

    def _show(self, element: Element, context: Context) -> None:
        if element.tag == "trace":
            self.pieces.append(self._piece(element, context))
        elif element.tag == "traceView":
            if self._defined:  # other traces are shown where they stand, and views only annotate them
                self._show_defined(self._tree(element, context))
        elif element.tag not in _NO_INK:
            for child in element:
                self._show(child, self._definitions.context_of(element, context))

    def _show_defined(self, tree: _Tree) -> None:
        if isinstance(tree, list):
            for branch in tree:
                self._show_defined(branch)
        elif tree.trace in self._defined:
            self.pieces.append(tree)

    def _piece(self, trace: Element, context: Context) -> _Piece:
        context = self._definitions.context_of(trace, context)
        if context.trace_format is None:
            declared = self._definitions.first_declared
            if list(declared.channels)[:2] == ["X", "Y"] or values_per_point(trace.text or "") > 2:
                context = declared if context.timestamp is None else replace(declared, timestamp=context.timestamp)
        return _Piece(trace, context)

    def _tree(self, element: Element, context: Context) -> _Tree:
        self._visits += 1
        if self._visits > MAX_POINTS:
            raise ValueError(f"its views select more than {MAX_POINTS:,} traces")
        if element.tag == "trace":
            return self._piece(element, context)
        context = self._definitions.context_of(element, context)
        if not (reference := element.get("traceDataRef")):
            return [
                self._tree(child, context) for child in element if child.tag in ("trace", "traceGroup", "traceView")
            ]
        if (target := self._definitions.get(reference)) is None:
            raise ValueError(f"a view refers to '{reference}', which is not in this file")
        first, last = ([int(index) for index in element.get(end, "").split(":") if index] for end in ("from", "to"))
        return _selected(self._tree(target, context), first, last)


def _selected(tree: _Tree, first: list[int], last: list[int]) -> _Tree:
    """A view's range. Each bound has an index for each level, counted from 1, and is included."""
    if min(first + last, default=1) < 1:
        raise ValueError("a view's range counts from below 1")
    start = first[0] - 1 if first else 0
    if isinstance(tree, _Piece):
        return replace(tree, first=tree.first + start, end=min(tree.end, tree.first + last[0]) if last else tree.end)
    branches = tree[start : last[0] if last else None]
    if branches:  # the end is cut first, since cutting the start shifts the indices
        branches[-1] = _selected(branches[-1], [], last[1:]) if last[1:] else branches[-1]
        branches[0] = _selected(branches[0], first[1:], []) if first[1:] else branches[0]
    return branches


def _ink(pieces: list[_Piece], definitions: Definitions) -> Ink:
    strokes = _strokes(pieces, definitions)
    points = np.concatenate([np.empty((0, 5)), *strokes])
    down = (points[:, _SWITCH] != 0) & (points[:, _FORCE] != 0)
    starts = stroke_starts([len(stroke) for stroke in strokes]) | np.diff(down, prepend=False)
    seconds = points[down, _TIME]
    return Ink(points[down][:, [_X, _Y]], None if np.isnan(seconds).any() else seconds, starts[down])


def _strokes(pieces: list[_Piece], definitions: Definitions) -> list[np.ndarray]:
    """The points of each trace and those that continue it, once however many views show them."""
    shown: dict[Element, list[_Piece]] = defaultdict(list)
    for piece in pieces:
        shown[piece.trace].append(piece)
    values: dict[Element, np.ndarray] = {}
    heads: dict[Element, Element] = {}
    parts: dict[Element, list[np.ndarray]] = defaultdict(list)
    by_format = defaultdict(list)
    epoch = None
    for trace, own in shown.items():
        context, prior = own[0].context, definitions.get(trace.get("priorRef"))
        values[trace] = trace_values(trace.text or "", context.channels, None if prior is None else values.get(prior))
        if trace.get("type") == "penUp" or not len(values[trace]):
            continue
        points = _scaled(values[trace], context)
        if "T" in context.channels:
            origin, offset = _clock_start(trace, context, definitions, points[0, _TIME])
            epoch = origin if epoch is None else epoch  # readings since 1970 would cost precision
            points[:, _TIME] += origin - epoch + offset
        selected = np.zeros(len(points), bool)
        for piece in own:
            selected[piece.first : piece.end] = True
        points[~selected, _SWITCH] = 0
        heads[trace] = trace if prior is None else heads.get(prior, trace)
        parts[heads[trace]].append(points)
        by_format[context.trace_format].append(points)
    for traces in by_format.values():
        _settle_force(traces)
    return [np.concatenate(own) for own in parts.values()]


def _scaled(values: np.ndarray, context: Context) -> np.ndarray:
    scales = [context.channels[name].scale if name in context.channels else 1 for name in "XYT"]
    return values * [*scales, 1, 1]


def _clock_start(trace: Element, context: Context, definitions: Definitions, first: float) -> tuple[float, float]:
    """The timestamp from which a trace's times count, and its offset from that, in seconds."""
    if respect_to := context.channels["T"].respect_to:
        return definitions.seconds_at(definitions.get(respect_to)), 0
    offset = float(trace.get("timeOffset", 0)) / 1000
    # Times count from the trace's start, but some writers let them run on, and repeat the first in `timeOffset`.
    runs_on = first > 0 and first >= offset - 0.001
    return definitions.seconds_at(context.timestamp), 0 if runs_on else offset


def _settle_force(traces: list[np.ndarray]) -> None:
    """Turn the force in one device's traces into 1 on the surface and 0 in the air."""
    down = tablet.touching(np.concatenate([points[:, _FORCE] for points in traces]))
    ends = np.cumsum([len(points) for points in traces])
    for points, own in zip(traces, np.split(down, ends[:-1]), strict=True):
        points[:, _FORCE] = own
