from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from scribal.corpora.manifest import Manifest, Sample, documents, grouped
from scribal.corpora.splits import TASKS, TRAITS, split_for, with_labelled_documents, with_trait_validation


def corpus(writers):
    """`writers` holds (documents, gender, hand); each document has two files."""
    return Manifest(
        Path(),
        [
            Sample(f"{w}/{d}/{f}", f"w{w}", f"w{w}-{d}", "", gender, hand)
            for w, (count, gender, hand) in enumerate(writers)
            for d in range(8, 8 + count)
            for f in range(2)
        ],
    )


corpora = st.lists(
    st.tuples(st.integers(1, 9), st.sampled_from(["female", "male", ""]), st.sampled_from(["left", "right", ""])),
    min_size=1,
    max_size=14,
).map(corpus)
seeds = st.none() | st.integers(0, 99)


def test_the_papers_four_one_three_in_id_order():
    whole = corpus([(8, "", "")])
    split = split_for(whole, "writer")
    assert [files[0].split for files in documents(split.samples).values()] == ["train"] * 4 + ["val"] + ["test"] * 3
    assert split_for(whole, "writer", seed=1) == split_for(whole, "writer", seed=1) != split
    assert list(documents(with_labelled_documents(split, 1).split("train"))) == ["w0-8"]


def test_the_papers_trait_protocols():
    whole = corpus([(2, "female", "left")] * 6 + [(2, "male", "right")] * 8)
    for trait, expected in (("gender", [4, 2, 4, 2]), ("handedness", [4, 2, 6, 2])):
        writers = {(s.writer, getattr(s, trait), s.split) for s in split_for(whole, trait).samples}
        assert list(Counter(row[1:] for row in sorted(writers, key=lambda row: int(row[0][1:]))).values()) == expected


@given(corpora, seeds, st.sampled_from(TASKS))
def test_no_document_straddles_a_split_and_no_writer_a_trait_split(whole, seed, task):
    split = split_for(whole, task, seed)
    for files in grouped(split.samples, lambda s: s.writer if task in TRAITS else s.document).values():
        assert len({file.split for file in files}) == 1 and files[0].split


@given(corpora, seeds, st.sampled_from(TASKS))
def test_pretraining_never_sees_a_test_document_of_any_task(whole, seed, task):
    seen = documents(split_for(whole, None, seed).split("train"))
    assert not seen.keys() & documents(split_for(whole, task, seed).split("val", "test")).keys()


def test_given_splits_are_kept_unless_they_mix_a_trait_tasks_writers():
    given = split_for(corpus([(4, "female", "")] * 3 + [(4, "male", "")] * 3), "writer", seed=5)
    assert split_for(given, "writer") == split_for(given, None) == given
    by_gender = split_for(given, "gender")
    assert {s.writer for s in by_gender.split("test")} == {"w2", "w5"}
    assert any("split by writer" in note.text for note in by_gender.notes)


def test_a_trait_task_validates_on_a_fifth_of_its_training_writers():
    split = split_for(corpus([(2, "female", "")] * 15 + [(2, "male", "")] * 15), "gender")
    writers = {(s.writer, s.gender, s.split) for s in with_trait_validation(split, "gender").samples}
    assert Counter(part for _, gender, part in writers if gender == "male") == {"train": 8, "val": 2, "test": 5}
    assert with_trait_validation(split, "writer") == split


@given(corpora, seeds, st.sampled_from(TRAITS))
def test_validation_writers_are_no_others_and_leave_the_test_alone(whole, seed, trait):
    split = split_for(whole, trait, seed)
    validated = with_trait_validation(split, trait, seed)
    assert validated.split("test") == split.split("test")
    assert {getattr(s, trait) for s in validated.split("train")} == {getattr(s, trait) for s in split.split("train")}
    assert all(len({s.split for s in own}) == 1 for own in grouped(validated.samples, lambda s: s.writer).values())


def test_limiting_labelled_documents_keeps_all_unlabelled_ones():
    samples = [Sample(f"{writer}{n}", writer, split="train") for writer in ("a", "") for n in range(3)]
    assert [s.path for s in with_labelled_documents(Manifest(Path(), samples), 1).samples] == ["a0", "0", "1", "2"]
