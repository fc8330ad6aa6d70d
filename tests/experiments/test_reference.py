import numpy as np
import pytest
from samples import page, write

from experiments.reference import generated_script, open_samples, probe
from scribal.errors import ScribalError
from scribal.scoring.reference import shipped_reference


def test_the_shipped_reference_was_fitted_on_todays_features():
    """If this fails, run `make reference`."""
    assert np.linalg.norm(probe() - shipped_reference().probe) < 0.02


def test_the_open_sets_give_excerpts_without_the_pages_that_a_clerk_wrote(tmp_path):
    for name, column, value in (
        ("copiste", "lines", 4),
        ("wills", "main_lines", 1),
        ("old-hands", "period", "medieval"),
    ):
        for number in range(2 if name == "wills" else 1):
            write(f"{name}/{number}.png", page(number, lines=3))
        more = "1.png,testator,will,9\n" if name == "wills" else ""
        write(f"{name}/closed.csv", f"path,writer,document,{column}\n0.png,{name},{name},{value}\n{more}")
    samples, is_medieval = open_samples(tmp_path, tmp_path / "cache")
    assert set(samples.writers) == {"copiste", "testator", "old-hands"}
    assert set(samples.writers[is_medieval]) == {"old-hands"}
    whole, _, line, *_ = samples.embeddings.amounts[samples.writers == "copiste"]
    assert whole / 5 < line < whole / 2
    again = open_samples(tmp_path, tmp_path / "cache")[0]
    np.testing.assert_array_equal(again.embeddings.vectors, samples.embeddings.vectors)


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(ScribalError, match="Give the folder that holds"):
        open_samples(tmp_path, None)
    with pytest.raises(ScribalError, match="fonts-noto-core"):
        generated_script("arabic", tmp_path)
