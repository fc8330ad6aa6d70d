"""Each network baseline's defining step, against a plain version written from its description."""

import itertools

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import line, page
from sklearn.svm import SVC
from torch.nn import functional as F

from lightning_modules.baselines.surds import PatchAttention
from lightning_modules.baselines.swis import decorrelation_loss
from lightning_modules.baselines.triplets import triplet_loss
from scribal.formats.ink import Ink
from scribal.methods.crop_networks import pieces
from scribal.methods.crop_networks.cae_svm import LINES, LineSvms
from scribal.methods.crop_networks.deep_hwi import thickness_descriptor
from scribal.methods.crop_networks.page import PageCropNetwork
from scribal.methods.crop_networks.siamese_owi import WeightedComponents, separation_weights
from scribal.methods.crop_networks.signatures import local_signatures, painted, signature
from scribal.methods.registry import entry_for
from scribal.pages.scale import rescaled


@pytest.fixture(autouse=True)
def _seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def network(name, **settings):
    return entry_for(name).load()(**{"labels": "abc", "width": 0.1} | settings).eval()


def crops_of(model, count=2):
    return torch.from_numpy(model.cut(page(0)).values[:count])


def assert_close(found, expected):
    torch.testing.assert_close(torch.as_tensor(found).float(), torch.as_tensor(expected).float(), atol=1e-4, rtol=1e-3)


def test_a_crop_is_centred_on_the_ink_where_it_says_it_is():
    scan = np.full((400, 900), 255, np.uint8)
    cv2.circle(scan, (700, 120), 50, 0, 5)
    cut = network("gr_rnn", scale=0.5).cut(scan)
    assert len(cut) > 5 and np.abs(np.hypot(*(cut.positions - (700, 120)).T) - 50).max() < 8
    assert (cut.values[:, 15:18, 31:34].max((1, 2)) > 127).all()


def test_a_document_scores_as_the_mean_of_its_crops_probabilities():
    model = network("gr_rnn", most_crops=5)
    (features,) = model.features_of([[page(0)]])
    probabilities = [model.head(torch.from_numpy(crop[0])).softmax(0) for crop in features.values]
    assert len(probabilities) == 5
    assert_close(model.scores([[page(0)]])[0], sum(probabilities) / 5)


def test_gr_rnn_sums_the_states_of_a_residual_gru_over_eight_strips():
    model = network("gr_rnn", size="published")
    crops = crops_of(model)
    maps = [crops[:, None] / 255]
    for block in model.encoder.blocks:
        maps.append(F.max_pool2d(block(maps[-1]), 2))
    state, total = maps[4].mean((2, 3)), 0
    for left in range(0, 16, 2):
        step = model.widening(maps[3][..., left : left + 2].mean((2, 3)))
        state = model.gru(step, state) + step
        total = total + state
    assert_close(model(crops)[:, 0], total)


def test_fragnet_sums_the_logits_of_five_fragments_that_see_the_trunks_maps():
    model = network("fragnet", size="published")
    crops = crops_of(model, 1)
    images, total = crops[:, None] / 255, 0
    maps = model.encoder(images)
    for left in (0, 16, 32, 48, 64):
        fragment = model.first(images[..., left : left + 64])
        for block, context, stride in zip(model.path, maps, (1, 2, 4, 8), strict=True):
            matching = context[..., left // stride : (left + 64) // stride]
            fragment = F.max_pool2d(block(torch.cat([matching, fragment], 1)), 2)
        total = total + model.head(fragment.mean((2, 3)))
    assert_close(model.crop_votes(model(crops)), total.softmax(1))


@given(st.integers(0, 1000), st.floats(0.5, 1))
def test_deep_hwi_counts_the_squares_that_are_all_ink(seed, density):
    ink = np.random.default_rng(seed).random((14, 18)) < density
    shares = [
        sum(ink[y : y + side, x : x + side].all() for y in range(15 - side) for x in range(19 - side)) / ink.sum()
        for side in range(2, 12)
    ]
    expected = [larger - smaller for larger, smaller in itertools.pairwise(shares)]
    assert_close(thickness_descriptor(torch.from_numpy(ink)[None])[0], expected)


def test_deep_hwi_appends_the_thicknesses_over_the_largest_in_training():
    model = network("deep_hwi").train()
    crops = crops_of(model, 4)
    thicknesses = thickness_descriptor(crops >= 128)
    assert_close(model(crops)[:, 0, -9:], thicknesses / thicknesses.max())


def test_seg_wi_lets_the_more_confident_half_of_the_inked_cells_vote():
    model = network("seg_wi", size="published")
    crop = torch.zeros(1, 32, 64, dtype=torch.uint8)
    crop[:, 4:12] = crop[:, 20:28, 2:9] = 255  # the top row's four cells, and one below
    cells = F.max_pool2d(model.encoder(crop[:, None] / 255)[-1], 2)[0]
    inked = [model.head(cells[:, row, column]).softmax(0) for row, column in [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0)]]
    assert_close(model.crop_votes(model(crop))[0], sum(sorted(inked, key=max)[-3:]) / 8)


def test_deepnet_wi_is_torchvisions_vgg16_at_the_published_size():
    from torchvision.models import vgg16_bn

    with torch.device("meta"):
        ours, theirs = network("deepnet_wi", size="published", width=1, labels=map(str, range(1000))), vgg16_bn()
    ours, theirs = ([weight.shape for weight in own.parameters() if weight.ndim > 1] for own in (ours, theirs))
    assert ours[0] == (64, 1, 3, 3) and ours[1:] == theirs[1:]


def test_writerinet_joins_the_features_of_backbones_that_stay_frozen():
    model = network("writerinet", backbones=["test_resnet", "test_efficientnet"], most_crops=3).train()
    crops = crops_of(model, 3)
    grey = ((255 - crops[:, None]) / 255 - 0.449) / 0.226
    expected = torch.cat([backbone.eval()(grey) for backbone in model.encoder], 1)
    assert_close(model.train()(crops)[:, 0], expected)
    assert np.linalg.norm(model.prepare(page(0)) - expected.numpy()) < 0.05 * expected.norm()
    assert not any(weight.requires_grad for weight in model.encoder.parameters())


def test_swis_averages_eight_patches():
    model = network("swis", size="published")
    (crop,) = crops = crops_of(model, 1)
    patches = [crop[y : y + 32, x : x + 32] for y in (0, 32) for x in (0, 32, 64, 96)]
    assert_close(
        model(crops)[0, 0], sum(model.encoder(patch[None, None] / 255).mean((0, 2, 3)) for patch in patches) / 8
    )


def test_swis_penalises_each_cross_product_for_its_distance_from_the_identity():
    first, second, total = torch.randn(6, 4) + 1, torch.randn(6, 4), 0
    for i, j in itertools.product(range(4), repeat=2):
        a, b = first[:, i] / first[:, i].norm(), second[:, j] / second[:, j].norm()
        total += ((a - a.mean()) @ (b - b.mean()) - float(i == j)) ** 2
    assert_close(decorrelation_loss(first, second), total / 12)


def test_surds_averages_what_the_image_attends_to_in_each_patch():
    attention, image, maps = PatchAttention(9), torch.randn(9), torch.randn(16, 9, 2, 2)
    attended = []
    for patch in maps:
        cells = [patch[:, row, column] for row in range(2) for column in range(2)]
        weights = torch.stack([attention.query(image) @ attention.key(cell) / 3 for cell in cells]).softmax(0)
        attended.append(sum(weight * attention.value(cell) for weight, cell in zip(weights, cells, strict=True)))
    assert_close(attention(image[None], maps[None])[0], sum(attended) / 16)


def test_the_triplet_loss_is_the_mean_shortfall_of_every_triplet():
    embeddings, labels = F.normalize(torch.randn(7, 3)), torch.tensor([4, 4, 1, 1, 2, 2, 9])
    shortfalls = [
        max(0, (embeddings[a] - embeddings[p]).norm() - (embeddings[a] - embeddings[n]).norm() + 0.2)
        for a, p, n in itertools.permutations(range(7), 3)
        if labels[a] == labels[p] != labels[n]
    ]
    assert_close(triplet_loss(embeddings, labels), sum(shortfalls) / len(shortfalls))


def test_siamese_owi_cuts_its_patches_at_sift_keypoints():
    model = network("siamese_owi", most_crops=10_000)
    ink = PageCropNetwork.placed(model, page(0)).ink
    keypoints = cv2.SIFT.create().detect(rescaled(ink, 0.5))
    centres = sorted({(int(2 * point.pt[1]), int(2 * point.pt[0])) for point in keypoints})
    expected = np.array([ink[y - 16 : y + 16, x - 16 : x + 16] for y, x in centres])
    assert len(centres) > 20 and np.array_equal(model.cut(page(0)).values // 2, expected // 2)


def test_siamese_owi_weights_components_by_how_well_they_separate_writers():
    rng = np.random.default_rng(0)
    by_writer = [0.1 * rng.normal(size=(40, 6)).astype(np.float32) for _ in range(3)]
    for writer, embeddings in enumerate(by_writer):
        embeddings[:, writer] += 0.7
    expected = [
        np.var([own[:, column].mean() for own in by_writer]) / np.mean([own[:, column].var() for own in by_writer])
        for column in range(6)
    ]
    assert_close(separation_weights(np.concatenate(by_writer), np.arange(120) // 40), expected)
    head = WeightedComponents(6, 4, writers=3)
    head.fit(by_writer)
    assert [head(torch.from_numpy(own)).mean(0).argmax() for own in by_writer] == [0, 1, 2]
    assert head.projection[3:].abs().max() < 0.1 * head.projection[:3].abs().max()


def test_cae_svm_answers_as_scikit_learns_rbf_svms_on_the_means_of_lines():
    rng = np.random.default_rng(0)
    by_writer = [rng.normal(writer / 3, size=(5 * LINES, 6)).astype(np.float32) for writer in range(3)]
    head, questioned = LineSvms(6, writers=3), rng.normal(0.3, 0.5, size=(4, 6)).astype(np.float32)
    head.fit(by_writer)
    lines, deviations = np.concatenate(by_writer).reshape(-1, 5, 6).mean(1), head.deviations.numpy()
    for writer in range(3):
        svm = SVC(C=10, gamma=1 / 6).fit(lines / deviations, np.arange(len(lines)) // LINES == writer)
        found = head(torch.from_numpy(questioned))[:, writer]
        np.testing.assert_allclose(found, svm.decision_function(questioned / deviations), atol=5e-3)


def test_a_signature_holds_the_paths_iterated_integrals():
    steps = torch.randn(3, 2, dtype=torch.float64)
    fine = steps.repeat_interleave(4000, 0) / 4000
    for level, term in enumerate(signature(list(steps), 4)):
        for word, value in zip(itertools.product(range(2), repeat=level), term, strict=True):
            integral = torch.ones(len(fine))
            for axis in word:
                integral = (integral * fine[:, axis]).cumsum(0)
            assert value == pytest.approx(float(integral[-1]), abs=5e-3)


def test_deepwriterid_cuts_a_trace_at_its_corners():
    zigzag = np.column_stack([np.arange(25) * 0.05, np.abs(np.arange(25) % 16 - 8) * 0.15])
    assert np.flatnonzero(pieces.corners(zigzag, np.arange(25) == 0)).tolist() == [8, 16]
    assert np.flatnonzero(pieces.corners(zigzag, np.arange(25) % 16 == 0)).tolist() == [8]


@given(st.integers(0, 1000), st.integers(1, 200))
def test_every_point_is_in_one_piece_that_can_be_cut_whole(seed, count):
    rng = np.random.default_rng(seed)
    starts_stroke = np.append(True, rng.random(count - 1) < rng.random() / 5)
    ink = Ink(rng.normal(size=(count, 2)).cumsum(0) * rng.integers(2), None, starts_stroke)
    model = entry_for("deepwriterid").load()(width=0.1)
    cuts = torch.from_numpy(model.cut(ink).values)
    whole, dropped = pieces.Pieces.of(cuts).kept, pieces.Pieces.of(pieces.drop_segments(cuts)).kept
    assert whole.sum() == count and dropped.any(1).all() and not (dropped & ~whole).any()
    assert painted(pieces.Pieces.of(cuts), 2, 6, 8).isfinite().all()


def test_drop_segment_leaves_out_whole_segments():
    cuts = torch.from_numpy(network("deepwriterid").cut(line(0)).values)
    whole, kept = pieces.Pieces.of(cuts).kept, pieces.Pieces.of(pieces.drop_segments(cuts)).kept
    segments = cuts[..., pieces.SEGMENT]
    left, dropped = set(segments[kept].tolist()), set(segments[whole & ~kept].tolist())
    assert dropped and not left & dropped


def test_deepwriterid_paints_each_points_own_signature_along_the_line():
    xy = torch.tensor([[0.1 * step, 0] for step in range(6)] + [[0.5, 0.1 * step] for step in range(1, 6)])
    corner = pieces.Pieces(xy[None], torch.ones(1, 11, dtype=torch.bool), torch.arange(11)[None] > 0)
    (maps,) = painted(corner, level=5, side=11, canvas=15)
    expected = torch.zeros(15, 15)
    expected[2, 2:13] = expected[2:13, 12] = 1
    assert maps.shape == (63, 15, 15) and maps[0].equal(expected)
    assert_close(maps[1:3, 2, 7], [0.8, 0])  # four steps to the right, in typical paths
    assert_close(local_signatures(corner, 1)[0, 5], [1, 0.4, 0.4])
