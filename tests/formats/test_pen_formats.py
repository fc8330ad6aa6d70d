from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import as_inkml, casia_dta, iam_xml, line, pen_csv, svc, write

from scribal.errors import UnreadableFile
from scribal.formats import kind_of_sample, read_ink
from scribal.formats.ink import DT

WRITERS = {
    "a.xml": iam_xml,
    "a.DTA": casia_dta,
    "a.inkml": as_inkml,
    "a.svc": svc,
    "a.TXT": partial(svc, hovering=False),
    "a.csv": pen_csv,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_ink_with_y_downward(name):
    written = line(0)
    ink = read_ink(write(name, WRITERS[name](written)))
    np.testing.assert_allclose(ink.xy - ink.xy[0], (written.xy - written.xy[0]) * 100, atol=1)
    np.testing.assert_array_equal(ink.starts_stroke, written.starts_stroke)
    # IAM's clock stands at 1.7e7 s, where float32 has steps of two seconds.
    np.testing.assert_allclose(ink.points()[1:, DT], np.diff(written.seconds), atol=0.011)


@pytest.mark.parametrize("name", WRITERS)
@given(cut=st.floats(0, 0.99), place=st.floats(0, 0.99), junk=st.binary(min_size=1, max_size=4))
def test_cut_files_are_refused_and_altered_ones_never_crash(name, cut, place, junk):
    content = write(name, WRITERS[name](line(0))).read_bytes()
    if name != "a.csv":  # which has no count and no closing line
        with pytest.raises(UnreadableFile):
            read_ink(write(name, content[: int(cut * len(content))]))
    start = int(place * len(content))
    try:
        assert np.isfinite(read_ink(write(name, content[:start] + junk + content[start + len(junk) :])).xy).all()
    except UnreadableFile as error:
        assert name in str(error)


def test_notes_and_metadata_are_strays_but_an_empty_sample_is_not():
    strays = {
        "a.txt": "12\nletters in all",
        "a.csv": "path,x\n",
        "b.csv": "name,box\n",
        "a.xml": "<mets><file/></mets>",
    }
    assert not any(kind_of_sample(write(name, text)) for name, text in strays.items())
    assert kind_of_sample(write("b.xml", "")) == kind_of_sample(write("b.txt", svc(line(0)))) == "pen"
