import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, TiffImagePlugin
from samples import page, write

from scribal.corpora.forms import handwritten_part
from scribal.corpora.manifest import Sample
from scribal.errors import UnreadableFile
from scribal.formats import image, kind_of, kind_of_sample, pixels
from scribal.formats.image import count_pages, read_page, viewer_scale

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


@pytest.mark.parametrize("ending", ["jp2", "gif", "jfif", "pgm", "avif", "tga", "pcx"])
def test_the_still_formats_that_pillow_decodes_are_pages(ending):
    if ending not in {name[1:] for name in Image.registered_extensions()}:
        pytest.skip("this Pillow was built without it")
    written = page(0)[:64, :96]
    assert kind_of(write(f"a.{ending}", written)) == "page"
    assert np.abs(read_page(f"a.{ending}").astype(int) - written).mean() < 4


def test_formats_that_need_another_program_are_not_read():
    assert not any(kind_of(f"a.{ending}") for ending in ("eps", "ps", "wmf", "emf", "h5", "iim", "mpg"))
    with pytest.raises(UnreadableFile, match="known kind"):
        read_page(write("a.png", write("a.eps", GREY).read_bytes()))


@pytest.mark.parametrize("real", ["png", "tif", "pdf"])
@pytest.mark.parametrize("name", ["b.jpg", "b.pdf", "b", "b.txt"])
def test_a_files_name_does_not_change_its_pixels(real, name):
    renamed = write(name, write(f"a.{real}", GREY).read_bytes())
    assert kind_of_sample(renamed) == "page"
    np.testing.assert_array_equal(read_page(renamed), read_page(f"a.{real}"))


def test_a_lab_tiff():
    Image.fromarray(GREY).convert("RGB").convert("LAB").save("a.tif")
    np.testing.assert_allclose(read_page("a.tif"), GREY, atol=2)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_grey_and_colour_lie_as_a_viewer_shows_them(name, orientation, monkeypatch):
    monkeypatch.setattr(pixels, "_BAND_PIXELS", 10)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (7, 5, 3), np.uint8)).save(name, exif=exif)
    with Image.open(name) as stored:
        shown = ImageOps.exif_transpose(stored)
    np.testing.assert_array_equal(read_page(name, colour=True), shown)
    np.testing.assert_array_equal(read_page(name), shown.convert("L"))


def test_a_pdf_in_colour_has_the_grey_pages_size():
    Image.new("RGB", (20, 30), "red").save("a.pdf")
    colour = read_page("a.pdf", colour=True)
    assert colour.shape[:2] == read_page("a.pdf").shape and viewer_scale("a.pdf") == (1, 1)
    np.testing.assert_allclose(colour[20, 20], (255, 0, 0), atol=3)


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg"])
def test_a_fax_gets_square_pixels(name):
    Image.new("L", (204, 98)).save(name, dpi=(204, 98))
    assert read_page(name).shape == (204, 204)
    assert viewer_scale(name) == pytest.approx((1, 98 / 204), rel=1e-3)
    assert handwritten_part(read_page(name), Sample(name, box=(4, 49, 104, 500)), Path(name)).shape == (102, 100)


@pytest.mark.parametrize("name", ["a.tif", "a.jpg"])
def test_a_fax_on_its_side_is_stretched_across(name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (300, 98)).save(name, dpi=(204, 98), exif=exif)
    assert read_page(name).shape == (300, 204)


@pytest.mark.parametrize("dpi", [(204, 196), (300, 1), (300, 0)])
def test_nearly_square_or_absurd_resolutions_change_nothing(dpi):
    Image.fromarray(GREY).save("a.tif", dpi=dpi)
    np.testing.assert_array_equal(read_page("a.tif"), GREY)


@pytest.mark.parametrize(("side", "tags"), [(300, {254: 1}), (300, {255: 2}), (100, {})])
@pytest.mark.parametrize("first", [True, False])
def test_a_tiffs_thumbnail_is_no_page(side, tags, first):
    frames = [(Image.new("L", (side, side)), tags), (Image.new("L", (600, 600)), {})]
    with TiffImagePlugin.AppendingTiffWriter("a.tif", new=True) as file:
        for frame, own in frames if first else frames[::-1]:
            frame.save(file, "TIFF", tiffinfo=own)
            file.newFrame()
    assert count_pages("a.tif") == 1 and read_page("a.tif").shape == (600, 600)


def test_a_long_tiff_is_indexed_once_however_many_threads_read_it(monkeypatch):
    frames = [Image.new("L", (8, 8), level) for level in range(60)]
    frames[0].save("a.tif", save_all=True, append_images=frames[1:], compression="tiff_lzw")
    directories_read = []
    load = TiffImagePlugin.ImageFileDirectory_v2.load
    monkeypatch.setattr(
        TiffImagePlugin.ImageFileDirectory_v2, "load", lambda *given: directories_read.append(load(*given))
    )
    with ThreadPoolExecutor(4) as threads:
        levels = list(threads.map(lambda number: read_page("a.tif", number)[0, 0], range(1, 61)))
    assert levels == list(range(60)) and len(directories_read) < 15 * 60
    with pytest.raises(UnreadableFile, match="no page 61"):
        read_page("a.tif", 61)
    frames[5].save("a.tif")
    assert read_page("a.tif")[0, 0] == 5


def test_a_tiff_that_was_cut_short_does_not_lose_its_last_pages_silently():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8))
    noise.save("a.tif", save_all=True, append_images=[noise] * 3, compression="tiff_lzw")
    whole = Path("a.tif").read_bytes()
    write("a.tif", whole[: len(whole) * 6 // 10])
    assert count_pages("a.tif") == 3 and read_page("a.tif", 2).shape == (60, 60)
    with pytest.raises(UnreadableFile, match="cut short"):
        read_page("a.tif", 3)


@pytest.mark.skipif(sys.platform == "win32", reason="libtiff cannot be reached there")
def test_a_damaged_fax_is_named_once_and_libtiff_prints_nothing(capfd, caplog):
    Image.fromarray(page(0) > 128).save("fax.tif", compression="group4")
    read_page("fax.tif")
    assert not caplog.text
    content = bytearray(Path("fax.tif").read_bytes())
    content[600:900] = np.random.default_rng(0).bytes(300)
    assert read_page(write("fax.tif", bytes(content))).shape == page(0).shape
    assert caplog.text.count("fax.tif is damaged in places") == 1 and not capfd.readouterr().err
