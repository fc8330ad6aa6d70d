import numpy as np
import pytest
import torch
from samples import line

from scribal.evaluation.items import first_points
from scribal.methods.posm.networks import Classifier, Reconstructor
from scribal.methods.posm.presets import CLASSIFIERS, ENCODERS
from scribal.pen.timing import sampling_interval, with_rate


@pytest.mark.parametrize("name", [*ENCODERS, "full.x.y.Δt", "agg.dx.dy.dt"])
def test_table_1_draws_two_values_a_point_without_seeing_hidden_ones(name):
    model = Reconstructor(name).eval()
    assert len(model.encoder) == (3 if name.startswith("full") else 2)
    windows = torch.rand(3, 32, name.count("."))
    hidden = torch.rand_like(windows) < 0.3
    assert model(windows, hidden).shape == (3, 32, 2)
    assert torch.equal(model(windows, hidden), model(windows + hidden, hidden))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_table_2_overfits_a_batch_and_answers_any_length(name):
    torch.manual_seed(0)
    model = Classifier("abc", name, n_layers=1, shift=100)
    chains, labels = torch.rand(6, model.chain, 32, 2) * torch.arange(6).view(6, 1, 1, 1) / 5, torch.arange(6) // 2
    optimizer, losses = torch.optim.Adam(model.parameters(), 3e-3 if "agg" in name else 3e-4), []
    for _ in range(30):
        optimizer.zero_grad()
        losses.append(torch.nn.functional.cross_entropy(model(chains), labels))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.8 * losses[0]
    scores = model.eval().scores([[line(0)], [first_points(line(0), 3)]])
    np.testing.assert_allclose(scores.sum(1), [1, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("trainable", "expected"), [("none", [0, 0]), ("first", [1, 0]), ("second", [0, 1]), ("all", [1, 1])]
)
def test_table_3s_layers_are_copied_and_frozen(trainable, expected):
    pretrained, model = Reconstructor(), Classifier("ab", n_layers=2)
    model.start_from(pretrained)
    model.train_only(trainable)
    assert [layer.bias.requires_grad for layer in model.encoder] == expected
    assert torch.equal(model.encoder[1].state_weights, pretrained.encoder[1].state_weights)


def test_a_trained_classifier_keeps_its_head_or_says_that_it_does_not():
    trained, chains = Classifier("abc").eval(), torch.rand(4, 1, 32, 2)
    same, reordered = Classifier("abc").eval(), Classifier("bcd").eval()
    assert same.start_from(trained) == [] and torch.equal(same(chains), trained(chains))
    assert "1 of the labels" in reordered.start_from(trained)[0]
    torch.testing.assert_close(reordered(chains)[:, :2], trained(chains)[:, 1:])
    assert "another head_width" in Classifier("abc", head_width=7).start_from(trained)[0]


@pytest.mark.parametrize("name", ["Inc20.agg20.FC_1", "Inc15.agg15.FC"])
def test_an_aggregating_classifier_reads_every_window_of_its_chain(name):
    torch.manual_seed(0)
    model = Classifier("ab", name, window_steps=True).eval()
    chains = torch.rand(4, model.chain, 32, 2, requires_grad=True)
    model(chains)[:, 0].sum().backward()
    by_window = chains.grad.abs().sum((0, 2, 3))
    assert by_window.min() > 0.01 * by_window.max()


@pytest.mark.parametrize("factor", [0.5, 0.75, 2])
def test_a_model_that_knows_its_rate_resamples_to_it(factor):
    torch.manual_seed(0)
    ink, interval = line(0), sampling_interval(line(0).points())
    knowing, unknowing = Reconstructor(interval=interval).eval(), Reconstructor().eval()
    changed = with_rate(ink, factor)
    assert len(knowing.prepare(changed)) == pytest.approx(len(ink.xy), rel=0.05)
    assert len(unknowing.prepare(changed)) == len(changed.xy)
    np.testing.assert_array_equal(knowing.prepare(ink), ink.points())
    (features,) = knowing.features_of([[changed]])
    assert 0.7 * len(changed.xy) < features.points.max() < len(changed.xy)  # positions are the recording's own


def test_chains_that_share_windows_vote_as_they_would_alone():
    torch.manual_seed(0)
    model, documents = Classifier("abc", "Inc15.agg15.FC", shift=16).eval(), [[line(0), line(0)]]
    windows = model.windows([[line(0).points()] * 2], 16)
    alone = model(windows.cut(torch.zeros(windows.total, dtype=torch.long), torch.arange(windows.total)))
    np.testing.assert_allclose(model.scores(documents)[0], alone.softmax(1).mean(0).detach(), atol=2e-3)


def test_the_two_ways_of_voting_can_disagree():
    votes = torch.tensor([[0.9, 0.1], [0.9, 0.1], [0.001, 0.999]])
    for voting, winner, expected in (
        ("probability", 0, votes.mean(0)),
        ("log_probability", 1, votes.prod(0) ** (1 / 3)),
    ):
        model = Classifier("ab", shift=1, voting=voting)
        model.output.forward = lambda vectors: votes.log()
        (scores,) = model.scores([[first_points(line(0), 34)]])
        assert scores.argmax() == winner
        np.testing.assert_allclose(scores, expected / expected.sum(), atol=1e-5)
