"""Lines of nonsense from the system's fonts: as print, and retraced by a shaky pen to stand in for other scripts.

Scripts whose fonts are not installed are left out. With no fonts at all, Pillow's own serves for Latin.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scribal.pages.scenes.scene import HAND, PRINT, Scene, as_line, smooth_noise

FONT_FOLDER = Path("/usr/share/fonts")
EM = 40  # pixels; lines are drawn at this size of type


@dataclass(frozen=True)
class Script:
    letters: str  # common ones are repeated
    fonts: str  # patterns of file names, apart by spaces
    print_share: float
    hand_share: float
    pen_fonts: str = ""  # better to retrace than `fonts`


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


_LATIN_FONTS = "Liberation* DejaVuS* Free* Nimbus* C059* P052* URW* EBGaramond* OldStandard* cmun[rst]* *Mono*"
_LATIN_PENS = "Because* Breip* dkg* Delphine* Ecolier* Humor* Kristi* Rufscript* Steve* Z003* KleeOne-R*"
_WIDE_FONTS = "FreeSerif* DejaVuSans* LiberationS*"
SCRIPTS = {
    "latin": Script("eeeeeetttaaaaooooiiinnnsssrrrhhlldducmfpgwybvkxq", _LATIN_FONTS, 30, 5, _LATIN_PENS),
    "digits": Script("0011223456789.-", _LATIN_FONTS, 1, 0.7, _LATIN_PENS),
    "greek": Script(_span(0x3B1, 0x3C9) + "\u03b1\u03bf\u03b5\u03b9\u03c4\u03bd" * 2, _WIDE_FONTS, 1, 1),
    "cyrillic": Script(_span(0x430, 0x44F) + "\u043e\u0435\u0430\u0438" * 3, _WIDE_FONTS, 1, 1, "*Serif*-Italic*"),
    "arabic": Script(
        _span(0x627, 0x63A) + _span(0x641, 0x64A) + "\u0627\u0627\u0644\u0644\u0645\u0646\u0648\u064a\u0631" * 3,
        "Noto[NS]*Arabic-* NotoNastaliq*",
        2.5,
        6,
    ),
    "hebrew": Script(_span(0x5D0, 0x5EA), "Noto*Hebrew-*", 1, 1),
    "devanagari": Script(_span(0x915, 0x939), "Noto*Devanagari-*", 1, 1),
    "bengali": Script(_span(0x995, 0x9A8), "Noto*Bengali-*", 0.4, 0.5),
    "tamil": Script("\u0b95\u0b9a\u0b9f\u0ba3\u0ba4" + _span(0xBAE, 0xBB5), "Noto*Tamil-*", 0.4, 0.5),
    "thai": Script(_span(0xE01, 0xE2E), "Noto*Thai-*", 0.4, 0.5),
    "chinese": Script(_span(0x4E00, 0x5200), "wqy*", 1.5, 2),
    "japanese": Script(_span(0x3042, 0x3093) + "日本人大年中出時行見月後前生間上東今金高", "KleeOne*", 0.6, 1.5),
    "korean": Script(_span(0xAC00, 0xD7A3)[::28] + _span(0xAC04, 0xD7A3)[::56], "wqy*", 0.6, 0.7),
}


@dataclass(frozen=True)
class Typeface:
    script: Script
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont
    capitals: bool = False

    def drawn(self, letters: int, rng: np.random.Generator) -> np.ndarray:
        """About this many letters, black on white."""
        words = []
        while letters > 0:
            picks = rng.integers(len(self.script.letters), size=rng.integers(2, 9))
            word = "".join(self.script.letters[pick] for pick in picks)
            words.append(word.capitalize() if rng.random() < 0.12 else word)
            letters -= len(word) + 1
        text = " ".join(words).upper() if self.capitals else " ".join(words)
        image = Image.new("L", (int(self.font.getlength(text)) + EM, 3 * EM), 255)
        ImageDraw.Draw(image).text((EM // 2, EM // 2), text, 0, self.font)
        return np.array(image)


def choose_typeface(rng: np.random.Generator, for_pen: bool = False) -> Typeface:
    shares = np.array([script.hand_share if for_pen else script.print_share for script in SCRIPTS.values()])
    script = list(SCRIPTS.values())[rng.choice(len(shares), p=shares / shares.sum())]
    files = _font_files(script.pen_fonts if for_pen and script.pen_fonts else script.fonts)
    if not files:
        return plain_typeface()
    return Typeface(script, ImageFont.truetype(files[rng.integers(len(files))], EM), rng.random() < 0.15)


def plain_typeface() -> Typeface:
    """The same on every machine."""
    return Typeface(SCRIPTS["latin"], ImageFont.load_default(EM))


def printed_line(typeface: Typeface, letters: int, rng: np.random.Generator, wear: float = 0.0) -> Scene:
    """`wear`, from 0 to 1, makes the impression ragged and uneven, like a typewriter's or a rubber stamp's."""
    line = as_line(typeface.drawn(letters, rng), PRINT)
    if wear:
        soft = cv2.GaussianBlur(line.image, (0, 0), 1).astype(np.float32)
        roughness = smooth_noise(soft.shape, 2.5, rng) + smooth_noise(soft.shape, (EM, EM / 2), rng)
        line.image = (2 * (soft + 25 * wear * roughness * (soft < 245)) - 190).clip(0, 255).astype(np.uint8)
    return line


def penned_line(typeface: Typeface, letters: int, rng: np.random.Generator) -> Scene:
    """The letters' skeletons, distorted and inked with a round or a broad nib."""
    bold = cv2.resize(as_line(typeface.drawn(letters, rng), HAND).image, None, fx=1.5, fy=1.5)
    skeleton = 255 * _thinned(np.pad(bold < 150, EM // 2).view(np.uint8))
    rows, columns = np.indices(skeleton.shape, np.float32)
    columns += rng.normal(0.1, 0.2) * (rows - len(rows) / 2) + 8 * smooth_noise(rows.shape, (999, 60), rng)
    for place in (rows, columns):
        place += rng.uniform(1, 2.2) * smooth_noise(rows.shape, 15, rng) + 3 * smooth_noise(rows.shape, 45, rng)
    traced = cv2.remap(skeleton, columns, rows, cv2.INTER_LINEAR)
    width = int(rng.integers(2, 6))
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    inked = cv2.dilate(cv2.multiply(traced, np.full_like(traced, 2)), nib)
    if rng.random() < 0.2:
        inked = cv2.dilate(inked, np.eye(4, dtype=np.uint8)[::-1].copy())
    pressure = (1 + 0.15 * smooth_noise(inked.shape, 12, rng)).clip(0.4, 1)
    return as_line((255 - inked * pressure).astype(np.uint8), HAND).scaled(rng.uniform(0.55, 0.85), 1 / 1.5)


@cache
def _font_files(patterns: str) -> list[Path]:
    files = sorted(FONT_FOLDER.rglob("*.[ot]t[fc]"))
    return [file for file in files if any(file.match(pattern) for pattern in patterns.split())]


def _thinned(marked: np.ndarray) -> np.ndarray:
    """Peels off edge pixels, a side at a time, that neither end a stroke nor hold it together."""
    ring = np.array([[1, 2, 4], [128, 0, 8], [64, 32, 16]], np.float32)
    neighbours = np.arange(256)[:, None] >> np.arange(8) & 1
    one_run = (neighbours > np.roll(neighbours, 1, axis=1)).sum(1) == 1
    spare = one_run & (neighbours.sum(1) >= 3)
    for side in (1, 5, 3, 7) * 4:
        stays = ~(spare & (neighbours[:, side] == 0))
        marked = marked & cv2.LUT(cv2.filter2D(marked, -1, ring), stays.view(np.uint8))
    return marked
