import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import page

from scribal.methods.sherlock.augment import AUGMENTATIONS, augment
from scribal.methods.sherlock.heads import Heads
from scribal.methods.sherlock.losses import KeyQueue, barlow_twins, byol, info_nce
from scribal.methods.sherlock.matching import AdaptiveMatching, energy_weights
from scribal.pages.backbones import SmallMapConv
from scribal.pages.ink import INK, ink_map
from scribal.pages.patches import cut, framed, ink_points


@given(st.integers(3, 9), st.integers(2, 6), st.floats(0.05, 1))
def test_losses_match_their_formulas(batch, width, temperature):
    torch.manual_seed(batch)
    a, b = torch.randn(2, batch, width)
    cosine = [[float(p @ q / p.norm() / q.norm()) for q in b] for p in a]
    picks = [
        math.exp(row[i] / temperature) / sum(math.exp(c / temperature) for c in row) for i, row in enumerate(cosine)
    ]
    assert info_nce(a, b, temperature).item() == pytest.approx(-np.log(picks).mean(), rel=1e-3, abs=1e-5)
    assert byol(a, b).item() == pytest.approx(2 - 2 * np.diag(cosine).mean(), abs=1e-5)
    correlation = np.corrcoef(a.T, b.T)[:width, width:]
    expected = sum((1 - c) ** 2 if i == j else 0.005 * c**2 for (i, j), c in np.ndenumerate(correlation))
    assert barlow_twins(a, b).item() == pytest.approx(expected, rel=1e-2)


def test_the_queue_adds_earlier_keys_as_negatives_but_not_a_documents_own():
    torch.manual_seed(0)
    queue, documents = KeyQueue(size=3, dimensions=5, temperature=0.2), torch.tensor([0, 1])
    queries, keys, earlier = torch.randn(3, 2, 5)
    torch.testing.assert_close(queue(queries, keys, documents), info_nce(queries, keys, 0.2))
    queue.push(earlier, torch.tensor([7, 8]))
    torch.testing.assert_close(queue(queries, keys, documents), info_nce(queries, torch.cat([keys, earlier]), 0.2))
    queue.push(queries[:1].repeat(2, 1), torch.tensor([0, 0]))  # these push 8 out, and are no negatives for 0
    expected = info_nce(queries[:1], torch.cat([keys[:1], earlier[:1]]), 0.2)
    torch.testing.assert_close(queue(queries[:1], keys[:1], documents[:1]), expected)


def test_matching_boosts_helpful_patches_and_prunes_the_rest():
    harm = torch.arange(6.0)
    initial = energy_weights(torch.ones(2, 6, 4, 4))
    weights = AdaptiveMatching(top_k=2)(initial, lambda weights: (weights * harm).sum())
    torch.testing.assert_close(weights, torch.tensor([[0.5, 0.5, 0, 0, 0, 0]] * 2))
    unpruned = AdaptiveMatching(top_k=2, max_steps=9)(initial, lambda weights: (weights * harm).sum())
    assert unpruned[0, 0] > initial[0, 0] > unpruned[0, 5] > 0
    torch.testing.assert_close(energy_weights(torch.tensor([1.0, 3.0]).view(2, 1, 1)), torch.tensor([0.25, 0.75]))


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_each_augmentation_changes_a_bags_patches_alike(name):
    torch.manual_seed(0)
    bags = torch.rand(12, 1, 16, 16).expand(-1, 3, -1, -1)
    changed = augment(bags, {name: 1.0})
    assert changed.shape == bags.shape and not torch.equal(changed, bags) and 0 <= changed.min() <= changed.max() <= 1
    assert name == "noise" or torch.allclose(changed[:, 0], changed[:, 2], atol=1e-6)
    assert torch.equal(augment(bags, {name: 0.0}), bags)


def test_patches_are_centred_on_the_outline_even_at_the_pages_edge():
    frame = framed(ink_map(page(0)[60:100, 100:300]), 32)
    centres = cut(frame, ink_points(frame, 32), 32)[:, 16:18, 16:18] >= INK
    assert len(centres) > 100 and centres.any((1, 2)).all() and not centres.all((1, 2)).any()
    blank = framed(np.zeros((5, 5), np.uint8), 32)
    assert cut(blank, ink_points(blank, 32), 32).shape == (1, 32, 32)


@given(st.integers(1, 2), st.integers(1, 4), st.integers(1, 4))
def test_a_small_map_is_convolved_as_pytorch_does_it(stride, rows, columns):
    torch.manual_seed(0)
    layer, maps = SmallMapConv(3, 5, 3, stride, padding=1, bias=False), torch.randn(2, 3, rows, columns)
    torch.testing.assert_close(layer(maps), torch.nn.Conv2d.forward(layer, maps))


def test_frozen_heads_are_the_heads_in_eval_mode():
    torch.manual_seed(0)
    heads, features = Heads(9), torch.randn(6, 4, 9)
    heads(features)  # moves the statistics
    torch.testing.assert_close(heads.frozen(torch.float32)(features.mean(1)), heads.eval()(features))
