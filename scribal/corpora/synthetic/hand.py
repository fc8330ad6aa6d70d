"""A synthetic writer: letter forms, geometry and rhythm of their own, which drift between sittings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scribal.corpora.synthetic.letters import LETTERS, WORDS
from scribal.formats.ink import Ink, stroke_starts

SAMPLING_RATE = 100  # points a second
LINE_WIDTH = 130  # millimetres


@dataclass(frozen=True)
class Hand:
    letters: dict[str, list[np.ndarray]]
    size: float  # height of a small letter, in millimetres
    width: float  # of letters, relative to their height
    slant: float
    reach: float  # of ascenders and descenders
    spacing: float
    joining: float  # chance of not lifting the pen between letters
    speed: float  # letter heights a second
    braking: float  # how much curves slow the pen; 1/3 is the two-thirds power law
    haste: float  # how much the pen gains speed along a stroke
    pen_width: float  # millimetres
    left_handed: bool

    @classmethod
    def invent(cls, rng: np.random.Generator, left_handed: bool) -> Self:
        letters = {letter: _distorted(forms[rng.integers(len(forms))], rng, 0.08) for letter, forms in LETTERS.items()}
        if left_handed:  # they tend to pull crossbars from right to left
            letters |= {letter: [letters[letter][0], *(s[::-1] for s in letters[letter][1:])] for letter in "ft"}
        between = rng.uniform
        return cls(
            letters, size=between(2.2, 3.4), width=between(0.8, 1.35), slant=between(-0.1, 0.5) - 0.3 * left_handed,
            reach=between(0.7, 1.3), spacing=between(0.12, 0.35), joining=between(0, 1), speed=between(9, 17),
            braking=between(0.2, 0.45), haste=between(-0.5, 0.5), pen_width=between(0.3, 0.5), left_handed=left_handed,
        )  # fmt: skip

    def sitting(self, rng: np.random.Generator) -> Self:
        size, width, speed = rng.lognormal(0, 0.05, 3) * (self.size, self.width, self.speed)
        return replace(self, size=size, width=width, speed=speed, slant=self.slant + rng.normal(0, 0.03))

    def write_line(self, rng: np.random.Generator, baseline: float) -> Ink:
        """Random words, in millimetres, `baseline` below the top of the sheet."""
        paths: list[np.ndarray] = []
        left = rng.uniform(0, 1)
        while left * self.size * self.width < LINE_WIDTH - 20:
            word, left = self._word(WORDS[rng.integers(len(WORDS))], left, rng)
            paths += word
            left += 0.7 + 2 * self.spacing * rng.uniform(0.7, 1.3)
        tilt, clock, strokes, times = rng.normal(0, 0.008), 0.0, [], []
        for path in paths:
            x, y = path.T
            y = y + (self.reach - 1) * (y - y.clip(0, 1))
            x = x * self.width + y * self.slant
            stroke = self._move_along(_curve(np.column_stack([x, y + tilt * x])))
            strokes.append(stroke * (self.size, -self.size) + (0, baseline))
            times.append(clock + np.arange(len(stroke)) / SAMPLING_RATE)
            clock = times[-1][-1] + rng.uniform(1, 2.5) / self.speed
        return Ink(np.concatenate(strokes), np.concatenate(times), stroke_starts([len(s) for s in strokes]))

    def _word(self, word: str, left: float, rng: np.random.Generator) -> tuple[list[np.ndarray], float]:
        bodies: list[np.ndarray] = []
        marks = []  # dots and crossbars are added after the word
        for letter in word:
            body, *rest = (stroke + np.array([left, 0]) for stroke in _distorted(self.letters[letter], rng, 0.025))
            if bodies and rng.random() < self.joining and bodies[-1][-1, 1] > -0.2:
                bodies[-1] = np.concatenate([bodies[-1], body[:1], body])
            else:
                bodies.append(body)
            marks += rest
            left = max(stroke[:, 0].max() for stroke in (body, *rest)) + self.spacing
        return bodies + marks, left

    def _move_along(self, curve: np.ndarray) -> np.ndarray:
        """Where the pen is at each tick of the tablet's clock."""
        steps = np.diff(curve, axis=0)
        lengths = np.hypot(*steps.T) + 1e-6
        turning = np.abs(np.gradient(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))))
        progress = np.linspace(0, 1, len(steps))
        speed = self.speed * (0.5 + turning / lengths) ** -self.braking * (1 + self.haste * (progress - 0.5))
        arrival = np.concatenate([[0], np.cumsum(lengths / speed)])
        ticks = np.arange(0, arrival[-1] + 1 / SAMPLING_RATE, 1 / SAMPLING_RATE)
        return np.column_stack([np.interp(ticks, arrival, axis) for axis in curve.T])


def _distorted(strokes: list[np.ndarray], rng: np.random.Generator, amount: float) -> list[np.ndarray]:
    """A smooth warp, so that corners stay corners and loops stay closed."""
    waves, phases = rng.normal(0, 2.5, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    return [stroke + amount * 1.5 * np.sin(stroke @ waves + phases) for stroke in strokes]


def _curve(points: np.ndarray) -> np.ndarray:
    """A Catmull-Rom spline through the points."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    a, b, c, d = (padded[i : len(padded) - 3 + i, None] for i in range(4))
    t = np.linspace(0, 1, 8, endpoint=False)[:, None]
    spans = b + t * ((c - a) + t * ((2 * a - 5 * b + 4 * c - d) + t * (3 * (b - c) + d - a))) / 2
    return np.concatenate([*spans[(b != c).any((1, 2))], points[-1:]])
