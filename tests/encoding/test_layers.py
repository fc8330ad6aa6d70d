import torch
from torch.nn import functional as F

from scribal.encoding.layers import CovariancePooling, Vlad, Whitening
from scribal.encoding.pooling import Covariance
from scribal.scoring.label_noise import mismatched_documents, suspect_documents


def test_vlad_matches_its_definition_and_adds_over_parts():
    torch.manual_seed(0)
    local, vlad = torch.randn(300, 10), Vlad(10, axes=4, centres=3)
    vlad.fit(local)
    whitened = (local - vlad.mean) @ vlad.projection
    torch.testing.assert_close(whitened.T @ whitened / 300, torch.eye(4), atol=1e-3, rtol=0)
    expected = torch.zeros(3, 4)
    for point in F.normalize(whitened):
        nearest = (vlad.codebook - point).norm(dim=1).argmin()
        expected[nearest] += point - vlad.codebook[nearest]
    torch.testing.assert_close(vlad.sums(local[:99]) + vlad.sums(local[99:]), expected.flatten(), atol=1e-4, rtol=0)


def test_covariance_pooling_is_the_training_free_pooling_along_its_axes():
    local = torch.randn(300, 10, generator=torch.Generator().manual_seed(0)) * torch.arange(1, 11)
    local, pooling = local - local.mean(0), CovariancePooling(10, axes=4)
    pooling.fit(local)
    assert pooling.projection[:4].abs().max() < 0.2  # the weakest features are dropped
    pooled = pooling(pooling.sums(local[:99]) + pooling.sums(local[99:]))
    expected = Covariance().vector(Covariance().statistics((local @ pooling.projection).numpy()))
    torch.testing.assert_close(pooled, torch.from_numpy(expected).float())


def test_whitening_shrinks_a_nuisance_direction():
    torch.manual_seed(0)
    vectors, stain = F.normalize(torch.randn(40, 64)), F.normalize(torch.randn(1, 64))
    whitening = Whitening(64, rank=50)
    whitening.fit(vectors.mean(0), torch.cat([vectors - vectors.mean(0), 10 * stain]))
    assert F.cosine_similarity(vectors, vectors + 2 * stain).mean() < 0.6
    assert F.cosine_similarity(whitening(vectors), whitening(vectors + 2 * stain)).mean() > 0.9


def test_a_forgery_is_suspected_but_a_second_style_is_not():
    torch.manual_seed(0)
    hands = torch.tensor([0, 0, 1, 1, 1, 1, 2, 2, 9, 3])
    writers = torch.tensor([0, 0, 0, 1, 1, 1, 2, 2, 2, 3])
    vectors = F.normalize(torch.randn(10, 500)[hands] + torch.randn(10, 500))
    assert suspect_documents(vectors.numpy(), writers.numpy()).nonzero()[0].tolist() == [2]
    assert mismatched_documents(vectors.numpy(), writers.numpy()).nonzero()[0].tolist() == [2, 8]
    assert not suspect_documents(vectors.numpy(), torch.arange(10).numpy()).any()
