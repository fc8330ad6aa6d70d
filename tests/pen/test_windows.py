import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from scribal.methods.posm.masking import Masking, interpolate
from scribal.methods.posm.presets import FEATURES
from scribal.methods.posm.windows import Windows


def points(count, seed):
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.integers(0, 999, (count, 2)), rng.uniform(0.01, 0.1, count), np.zeros(count)]).astype(
        "f"
    )


def all_chains(windows):
    batches = [(distinct[rows], document) for distinct, rows, document in windows.in_order(7)]
    return map(torch.cat, zip(*batches, strict=True))


def by_the_paper(files, features, size, shift, chain):
    x, y, dt, _ = np.concatenate(files).T.astype(float)
    columns = {
        "x": x,
        "y": y,
        "t": dt.cumsum(),
        "dx": np.diff(x, prepend=x[0]),
        "dy": np.diff(y, prepend=y[0]),
        "dt": dt,
    }
    track = np.column_stack([columns[feature] for feature in features])
    for start in range(0, len(track) - size * chain + 1, shift):
        windows = track[start : start + size * chain].reshape(chain, size, -1)
        spans = np.ptp(windows, axis=1, keepdims=True)
        yield (windows - windows.min(1, keepdims=True)) / np.where(spans, spans, 1)


@given(
    st.lists(st.lists(st.integers(12, 40), min_size=2, max_size=3), min_size=1, max_size=3),
    st.lists(st.sampled_from(FEATURES), min_size=1, unique=True),
    st.integers(4, 8),
    st.integers(1, 9),
    st.integers(1, 3),
)
def test_batches_match_windows_cut_one_by_one_across_files(lengths, features, size, shift, chain):
    documents = [[points(n, [d, f]) for f, n in enumerate(files)] for d, files in enumerate(lengths)]
    expected = [(w, d) for d, files in enumerate(documents) for w in by_the_paper(files, features, size, shift, chain)]
    chains, owners = all_chains(Windows(documents, features, size, shift, chain))
    np.testing.assert_allclose(chains, [window for window, _ in expected], atol=1e-4)
    assert owners.tolist() == [owner for _, owner in expected]


def test_one_untimed_point_is_padded_to_a_finite_chain():
    dot = np.array([[5, 5, np.nan, 1]], np.float32)
    chains, _ = all_chains(Windows([[dot]], FEATURES, 32, 4, chain=20))
    assert chains.shape == (1, 20, 32, 6) and chains.isfinite().all()


def test_clock_jumps_do_not_turn_time_back():
    jumpy = points(8, 0)
    jumpy[[2, 5], 2] = -9, 1e4
    chains, _ = all_chains(Windows([[jumpy]], ["t"], 8, 1))
    steps = chains.flatten().diff()
    assert steps.min() == 0 and steps[0] > 0.004


def test_the_mask_is_one_block_of_thirty_percent_thinned_to_three_quarters():
    torch.manual_seed(0)
    windows = torch.rand(4000, 32, 2)
    block = Masking(0.3, 1.0)(windows)[..., 0].int()
    assert (block.sum(1) == 10).all() and (block.diff(dim=1).abs().sum(1) <= 2).all()
    assert block[:, 0].any() and block[:, -1].any()
    assert abs(Masking()(windows).float().mean() - 0.75 * 10 / 32) < 0.005


@given(st.lists(st.booleans(), min_size=2, max_size=20).filter(lambda hidden: not all(hidden)))
def test_interpolation_matches_numpy(hidden):
    values, hidden = torch.linspace(0, 3, len(hidden)).sin(), torch.tensor(hidden)
    expected = np.interp(range(len(hidden)), np.flatnonzero(~hidden), values[~hidden])
    np.testing.assert_allclose(interpolate(values[None, :, None], hidden[None, :, None]).flatten(), expected, atol=1e-6)
