import numpy as np
import pytest
from PIL import Image
from samples import page, write

from scribal.errors import UnreadableFile
from scribal.formats import image
from scribal.formats.image import read_page

GREY = np.array([[255, 0, 128], [64, 255, 255]], np.uint8)


def test_sixteen_bits_are_scaled_not_clipped():
    np.testing.assert_array_equal(read_page(write("a.png", GREY.astype(np.uint16) * 257)), GREY)


def test_transparency_becomes_white_paper():
    black_ink = np.zeros((*GREY.shape, 4), np.uint8)
    black_ink[..., 3] = 255 - GREY
    np.testing.assert_allclose(read_page(write("a.png", black_ink)), GREY, atol=1)


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save("a.png", exif=exif)
    np.testing.assert_array_equal(read_page("a.png"), GREY)


def test_a_second_page_is_not_dropped_silently():
    Image.fromarray(GREY).save("a.tif", save_all=True, append_images=[Image.fromarray(GREY)])
    with pytest.raises(UnreadableFile, match="2 pages"):
        read_page("a.tif")


def test_truncated_missing_and_huge_files_are_refused_by_name(monkeypatch):
    whole = write("whole.png", page(0))
    for path in (write("cut.png", whole.read_bytes()[:2000]), write("text.png", "hello"), "missing.png"):
        with pytest.raises(UnreadableFile, match=str(path)):
            read_page(path)
    monkeypatch.setattr(image, "MAX_PIXELS", 1000)
    with pytest.raises(UnreadableFile, match="limit"):
        read_page(whole)
