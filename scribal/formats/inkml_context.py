"""InkML's contexts: which channels a trace has, in what units, and from when its clock counts."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from xml.etree.ElementTree import Element

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_SECONDS = {"s": 1, "ms": 0.001, "us": 1e-6, "ns": 1e-9}
_DEFAULT_FORMAT = Element("traceFormat")
_DEFAULT_FORMAT.extend(Element("channel", name=name) for name in "XY")


@dataclass(frozen=True)
class Channel:
    index: int  # among a point's values
    scale: float  # to lengths that grow rightward and downward, or to seconds
    intermittent: bool  # points may leave it out
    default: str
    respect_to: str  # the id of the timestamp from which a time channel counts


@dataclass(frozen=True)
class Context:
    trace_format: Element | None = None
    ink_source: Element | None = None
    timestamp: Element | None = None

    @cached_property
    def channels(self) -> dict[str, Channel]:
        trace_format = _DEFAULT_FORMAT if self.trace_format is None else self.trace_format
        intermittent = trace_format.findall("intermittentChannels/channel")
        channels = {}
        for index, channel in enumerate(trace_format.iter("channel")):
            name = channel.get("name", "").upper()
            default, respect_to = channel.get("default", "0"), channel.get("respectTo", "")
            channels[name] = Channel(index, self._scale(name, channel), channel in intermittent, default, respect_to)
        return channels

    def _scale(self, name: str, channel: Element) -> float:
        if name == "T":
            return _SECONDS.get(channel.get("units", "ms"), _SECONDS["ms"])
        if name not in ("X", "Y"):
            return 1
        per_unit = 0.0
        if self.ink_source is not None:  # some tablets count x and y in different units
            resolution = self.ink_source.find(f".//channelProperty[@channel='{name}'][@name='resolution']")
            per_unit = 0 if resolution is None else float(resolution.get("value", 0))
        return (-1 if channel.get("orientation") == "-ve" else 1) / (per_unit or 1)


class Definitions:
    """The elements of one file that others refer to."""

    def __init__(self, root: Element) -> None:
        self._by_id = {name: part for part in root.iter() if (name := part.get(_XML_ID) or part.get("id"))}
        self._contexts: dict[Element, Context] = {}
        # Some writers declare a format and never refer to it.
        self.first_declared = Context(root.find(".//traceFormat"), root.find(".//channelProperty/../.."))

    def get(self, reference: str | None) -> Element | None:
        return self._by_id.get((reference or "").lstrip("#"))

    def context_of(self, element: Element, otherwise: Context) -> Context:
        """The context that an element's `contextRef` names."""
        if element.get("contextRef") == "#DefaultContext":
            return Context(_DEFAULT_FORMAT)
        named = self.get(element.get("contextRef"))
        return otherwise if named is None else self.resolve(named, Context())

    def resolve(self, context: Element, current: Context) -> Context:
        """A `<context>`: its children go before its references, and those before what it inherits."""
        if context not in self._contexts:
            inherited = self.context_of(context, current)
            source, trace_format = self._part(context, "inkSource"), self._part(context, "traceFormat")
            if trace_format is None and source is not None:
                trace_format = source.find("traceFormat")
            own = {"trace_format": trace_format, "ink_source": source, "timestamp": self._part(context, "timestamp")}
            given = {name: part for name, part in own.items() if part is not None}
            self._contexts[context] = replace(inherited, **given)
        return self._contexts[context]

    def _part(self, context: Element, tag: str) -> Element | None:
        if (child := context.find(tag)) is not None:
            return child
        reference = context.get(f"{tag}Ref")
        return _DEFAULT_FORMAT if reference == "#DefaultTraceFormat" else self.get(reference)

    def seconds_at(self, timestamp: Element | None) -> float:
        """A `<timestamp>`, in seconds since 1970."""
        if timestamp is None:
            return 0
        if milliseconds := timestamp.get("time"):
            base = float(milliseconds) / 1000
        elif text := timestamp.get("timeString"):
            moment = datetime.fromisoformat(text)
            base = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        else:
            base = self.seconds_at(self.get(timestamp.get("timestampRef")))
        return base + float(timestamp.get("timeOffset", 0)) / 1000
