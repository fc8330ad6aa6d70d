"""BIT CASIA's `.dta`: a header, rows of `ms buttons azimuth altitude x y pressure`, then `End of data`."""

import numpy as np

from scribal.formats.ink import Ink


def parse_casia(content: bytes) -> Ink:
    table, ended, _ = content.upper().partition(b"PRESSURE")[2].partition(b"END OF DATA")
    if not ended:
        raise ValueError("its header or its 'End of data' line is missing")
    rows = [line for line in table.decode("latin-1").splitlines() if line.strip()]
    if any(len(row.split()) != 7 for row in rows):
        raise ValueError("a row does not have seven columns")
    values = np.loadtxt(rows, comments=None, ndmin=2) if rows else np.empty((0, 7))
    milliseconds, _, _, _, x, y, pressure = values.T
    down = pressure > 0  # `buttons` is a bit mask that is also set in the air
    return Ink(np.column_stack([x, -y])[down], milliseconds[down] / 1000, np.diff(down, prepend=False)[down])
