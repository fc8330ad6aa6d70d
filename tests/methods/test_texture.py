"""The texture codes and their matching, against loops written from their descriptions."""

from itertools import product

import numpy as np
import pytest
from baselines import embeddings_of
from hypothesis import given
from hypothesis import strategies as st

from scribal.encoding.vectors import unit
from scribal.methods.registry import entry_for
from scribal.pages.texture import component_images, zone_histograms
from scribal.scoring.nearest import NearestMembers, set_vectors

IMAGES = np.random.default_rng(0).integers(100, 120, (2, 12, 11), np.uint8)


def byte(bits):
    return sum(int(bit) << place for place, bit in enumerate(bits))


def ring(window):
    return np.array([*window[0], window[1, 2], *window[2, ::-1], window[1, 0]]) - window[1, 1]


def lbp(window):
    return [byte(ring(window) >= 0)]


def ltp(window):
    return [byte(ring(window) >= 5), byte(ring(window) <= -5)]


def lpq(window):
    spectrum = np.fft.fft2(np.fft.ifftshift(window))
    lowest = spectrum[0, 1], spectrum[1, 0], spectrum[1, 1], spectrum[-1, 1]
    return [byte(part > 0.01 for value in lowest for part in (value.real, value.imag))]


@pytest.mark.parametrize(("plain", "side"), [(lbp, 3), (ltp, 3), (lpq, 7)])
def test_each_code_describes_its_own_window(plain, side):
    codes = np.stack(entry_for(plain.__name__).load()().codes(IMAGES), -1)
    assert codes.shape[:3] == (2, 13 - side, 12 - side)
    for image, y, x in np.ndindex(codes.shape[:3]):
        assert codes[image, y, x].tolist() == plain(IMAGES[image, y : y + side, x : x + side].astype(int))


def test_each_zone_counts_its_own_codes():
    codes = np.random.default_rng(0).integers(0, 256, (2, 6, 6), np.uint8)
    for image, found in zip(codes, zone_histograms(codes, zones=2, bins=32), strict=True):
        zones = [image[y : y + 3, x : x + 3] for y, x in product((0, 3), repeat=2)]
        assert found.tolist() == [count for zone in zones for count in np.histogram(zone, 32, (0, 256))[0]]


def test_a_component_is_cut_out_without_its_neighbours_and_specks_are_dropped():
    page = np.full((200, 200), 255, np.uint8)
    page[10:60, 10:12] = page[58:60, 10:60] = 0  # an L, with a bar inside its box
    page[20:22, 25:55] = page[150:152, 150:152] = 0
    (corner, bar), centres = component_images(page, 50)
    assert np.count_nonzero(corner == 0) == 2 * 50 + 2 * 48 and not bar.any()
    assert centres.tolist() == [[35, 35], [40, 21]]


@given(st.integers(1, 6), st.lists(st.sampled_from("abc"), min_size=1, max_size=5))
def test_each_piece_is_matched_to_the_writers_nearest(members, writers):
    sets = unit(np.random.default_rng(0).random((len(writers) + 1, members, 4)))
    query, known = embeddings_of(set_vectors(sets[:1])), embeddings_of(set_vectors(sets[1:]))
    backend = NearestMembers(members).fit(known, writers)
    for writer, score in zip(backend.writers, backend.scores(query)[0], strict=True):
        pieces = np.concatenate(sets[1:][np.array(writers) == writer])
        assert score == pytest.approx(np.mean([max(piece @ other for other in pieces) for piece in sets[0]]), 1e-5)
    assert backend.pair_scores(query, known) == pytest.approx(backend.pair_scores(known, query).T, 1e-5)


def test_the_order_of_the_pieces_hardly_moves_a_vector():
    ours, theirs = unit(np.random.default_rng(0).random((2, 50, 8)))
    vector, reordered, other = set_vectors(np.stack([ours, ours[::-1], theirs]))
    assert np.linalg.norm(vector - reordered) < 0.1 * np.linalg.norm(vector - other)
