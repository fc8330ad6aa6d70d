import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import line, page

from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import Embeddings
from scribal.encoding.layers import Whitening
from scribal.encoding.vectors import unit
from scribal.methods.embedding.backend import DiscountedCosine, FusionCosine, content_likeness
from scribal.methods.embedding.content import content_directions
from scribal.methods.embedding.fitting import fit_back_end
from scribal.methods.embedding.held_out import FEWEST_WRITERS, tune_on
from scribal.methods.embedding.outline_patches import PIXELS, outline_patches
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.page_crops import are_single_words
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.embedding.tuning import Trials, soft_errors, tuned
from scribal.methods.embedding.word_shape import word_shape
from scribal.methods.registry import restored_method
from scribal.pages.ink import INK
from scribal.pages.patches import framed
from scribal.pages.placed import PlacedInk
from scribal.pages.scale import rescaled
from scribal.scoring.backends import Cosine


def embeddings(vectors):
    return Embeddings(unit(vectors).astype(np.float32), *np.ones((3, len(vectors))))


def trials_of(streams, writers, likeness=0.0):
    same = writers[:, None] == writers
    products = np.stack([unit(own) @ unit(own).T for own in streams]) / len(streams)
    return Trials(products, np.asarray(likeness), np.zeros(1), same & ~np.eye(len(same), dtype=bool), ~same)


def two_scripts(rng, script_matters):
    """Four documents a writer, two in each script. The first column tells the script."""
    writers, scripts = np.arange(160) // 4, np.arange(160) // 2 % 2
    hands = rng.normal(size=(40, 200))[writers] + script_matters * rng.normal(size=(80, 200))[np.arange(160) // 2]
    vectors = np.column_stack([2.0 * scripts - 1, hands + 1.3 * rng.normal(size=hands.shape)])
    return unit(vectors), writers, 100.0 * np.eye(201)[0]


def test_tuning_turns_a_stream_of_noise_down():
    rng, writers = np.random.default_rng(0), np.arange(120) // 4
    useful, noise = rng.normal(size=(30, 64))[writers] + rng.normal(size=(120, 64)), rng.normal(size=(120, 64))
    log_factors, _ = tuned(trials_of([useful, noise], writers), np.full(2, 0.5))
    assert log_factors[0] - log_factors[1] > 1


def test_like_content_is_discounted_only_where_it_raises_a_writers_scores():
    found = []
    for script_matters in (0, 1):
        vectors, writers, axis = two_scripts(np.random.default_rng(0), script_matters)
        found.append(tuned(trials_of([vectors], writers, content_likeness(vectors, vectors, axis)), np.ones(1))[1][0])
    assert found[1] > 3 * found[0] + 0.01


def test_scripts_are_found_without_their_labels_though_writers_differ_more():
    vectors, writers, _ = two_scripts(np.random.default_rng(0), 0)
    vectors[:, 0] *= 4
    vectors[:, 1] += np.random.default_rng(1).normal(size=40)[writers]
    (direction,) = content_directions([vectors[:120]], writers[:120])
    sides = np.sign((vectors[120:] - vectors[:120].mean(0)) @ direction)
    assert abs(sides @ np.sign(vectors[120:, 0])) == 40


def test_soft_errors_count_the_pairs_that_an_impostor_clearly_outscores():
    genuine = np.eye(3, dtype=bool)
    scores = np.array([[20.0, 0, 0], [20, 0, -20], [0, -20, 0]])
    assert soft_errors(scores, genuine, ~genuine) == pytest.approx(0 + 1 + 0.5)


@given(st.integers(0, 99), st.floats(0, 0.4))
def test_discounted_scores_are_symmetric_and_highest_for_a_document_and_itself(seed, discount):
    rng = np.random.default_rng(seed)
    pile = embeddings(rng.normal(size=(8, 6)))
    scores = DiscountedCosine(3 * rng.normal(size=6), discount, 0).learn(pile, np.arange(8)).pair_scores(pile, pile)
    np.testing.assert_allclose(scores, scores.T, atol=1e-6)
    np.testing.assert_allclose(scores.diagonal(), 1, atol=1e-5)
    assert scores.max() < 1 + 1e-5


def test_a_common_hand_is_discounted_alike_in_a_whole_gallery_and_in_a_part_of_it():
    vectors, names = np.random.default_rng(0).normal(size=(80, 50)), np.arange(80)
    vectors[:30, 0] += 9  # thirty like hands
    known, backend = embeddings(vectors), DiscountedCosine(np.zeros(50), 0, 0.5)
    scores = backend.fit(known, names).scores(known[:2])
    discounts = (Cosine().fit(known, names).scores(known[:2]) - scores)[0]
    assert discounts[:30].min() > discounts[30:].max()
    part = DiscountedCosine(np.zeros(50), 0, 0.5).restored(backend.state()).enroll(known[20:40], names[20:40])
    np.testing.assert_allclose(part.scores(known[:2]), scores[:, 20:40], atol=1e-6)
    np.testing.assert_allclose(backend.fit(known[-9:], names[-9:]).scores(known[-9:]).diagonal(), 1, atol=1e-5)


def test_only_a_gallery_that_lies_off_centre_is_centred_and_whitened():
    values, names = np.random.default_rng(0).normal(size=(30, 50)), np.arange(30).astype(str)
    centred, shifted = embeddings(values), embeddings(values + 2)
    plain = Cosine().fit(centred, names).scores(centred)
    np.testing.assert_allclose(FusionCosine().fit(centred, names).scores(centred), plain, atol=1e-6)
    assert Cosine().fit(shifted, names).scores(shifted).mean() > 0.7
    assert abs(FusionCosine().fit(shifted, names).scores(shifted).mean()) < 0.05


def test_a_direction_can_be_read_through_the_whitening():
    torch.manual_seed(0)
    whitening, vectors, direction = Whitening(6, 6), torch.randn(40, 6) * torch.arange(1, 7), torch.randn(6)
    whitening.fit(vectors.mean(0), vectors, 0.2)
    ratios = (whitening(vectors) @ whitening.reader_of(direction)) / ((vectors - whitening.mean) @ direction)
    other = torch.randn(6)
    others = (whitening(vectors) @ whitening.reader_of(other)) / ((vectors - whitening.mean) @ other)
    assert ratios.min() > 0
    torch.testing.assert_close(ratios, others, rtol=0.01, atol=0)


def test_outline_patches_lie_on_the_outline_and_know_their_place():
    ink = np.uint8(255) * (page(0) < INK)
    values, places, _ = outline_patches(PlacedInk(ink, 0.5, (10.0, 20.0)))
    x, y = ((places - (10, 20)) * 0.5).round().astype(int).T
    np.testing.assert_allclose(255 * (values[:, PIXELS // 2] + 0.5), ink[y, x], atol=0.01)
    assert len(values) > 100 and (np.diff(x) >= 0).all()
    assert (np.ptp(values, axis=1) == 1).all()  # ink and paper in each


@pytest.mark.parametrize("are_known", [True, False])
def test_a_tuned_model_agrees_with_its_writers_means_and_survives_storing(are_known):
    def files(writers, sheets, split):
        return [[Sample(f"{w}/{s}", str(w), f"{w}/{s}", split) for s in sheets] for w in writers]

    def read(file):
        return line(*map(int, file.path.split("/")))

    torch.manual_seed(0)
    training = files(range(FEWEST_WRITERS if are_known else 4), (0, 1), "train")
    held_out = files(range(FEWEST_WRITERS), (2,), "val") if are_known else files(range(4, 24), (0, 1), "val")
    model = PenEmbedder([own[0].writer for own in training], width=0.2).eval()
    fit_back_end(model, training, read)
    before = model.shares()
    assert not tune_on(model, [file for own in held_out[1:] for file in own], read)
    assert tune_on(model, [file for own in held_out for file in own], read)
    assert (model.shares() - before).abs().max() > 0.02

    stored = restored_method(model.spec, model.state())
    vector = stored.embed([[read(file) for file in training[0]]])[0]
    np.testing.assert_allclose(vector, model.writers[0], atol=2e-3)


def test_a_words_shape_ignores_its_size_and_margins_but_not_the_order_of_its_letters():
    ink = framed(255 - page(0, lines=1)[:, :150], 0)
    shape = word_shape(ink)
    assert shape @ word_shape(np.pad(rescaled(ink, 2), 30)) > 0.97 > 0.9 > shape @ word_shape(np.roll(ink, 50, 1))
    assert not word_shape(np.zeros((9, 9), np.uint8)).any()


def test_only_a_corpus_of_words_has_the_word_shape_stream():
    word, sheet = page(0, lines=1)[:, :150], page(0)
    assert are_single_words([word, word, sheet]) and not are_single_words([word, sheet, sheet])
    assert "word_shape" not in PageEmbedder(width=0.1).stream_columns()
    model = PageEmbedder(width=0.1, single_words=True).eval()
    assert model.embed([[word]])[0, model.stream_columns()["word_shape"]].any()
