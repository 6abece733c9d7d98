import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from soundscene import SoundsceneError
from soundscene.data import splits


def dataset(places_by_class, clips_a_place=2):
    rows = [
        (f"{label}-{place}-{take}", str(label), f"{label}-{place}")
        for label, places in enumerate(places_by_class)
        for place in range(places)
        for take in range(clips_a_place)
    ]
    clips = pd.DataFrame(rows, columns=["file", "label", "location"])
    return clips.assign(sound=clips.file, copy=clips.file, final="train")


@given(st.lists(st.integers(4, 12), min_size=2, max_size=5), st.integers(1, 4), st.randoms())
def test_drawn_folds_never_leak_and_test_each_clip_once(places, clips_a_place, random):
    clips = dataset(places, clips_a_place)
    for column in ("sound", "location"):  # a duplicate, and a location with two labels
        a, b = random.sample(range(len(clips)), 2)
        clips.loc[a, column] = clips.loc[b, column]
    made = splits.make(clips, "all", 0.2)
    assert sorted(n for split in made.values() for n in split.test) == list(range(len(clips)))
    assert made["final"].train == list(range(len(clips)))
    for split in made.values():
        assert set(split.validation) < set(split.train)
        assert set(clips.label[split.fitted("nonfull")]) == set(clips.label)
        for column in ("location", "sound"):
            sides = [
                set(clips[column][s])
                for s in (split.fitted("nonfull"), split.validation, split.test)
            ]
            assert sum(map(len, sides)) == len(set.union(*sides))


@pytest.mark.parametrize(("share", "expected"), [(0.2, 8), (0.25, 10)])
def test_validation_is_a_share_of_each_class(share, expected):
    clips = dataset([20, 20, 20])
    validation = splits.make(clips, ["final"], share)["final"].validation
    assert clips.label[validation].value_counts().tolist() == [expected] * 3


@pytest.mark.parametrize(("sizes", "held"), [([5, 5, 90], 10), ([90, 5, 5], 10), ([45, 55], 45)])
def test_validation_does_not_swallow_a_lopsided_class(sizes, held):
    groups = np.repeat(range(len(sizes)), sizes)
    assert splits.hold_out(np.zeros(100), groups, 0.2).sum() == held


def test_few_locations_give_fewer_folds():
    assert list(splits.make(dataset([2, 30]), "all", 0.2)) == ["fold1", "fold2", "final"]


@pytest.mark.parametrize("given_folds", [False, True])
@pytest.mark.parametrize("its_location", ["2-0", "0-0"])
def test_a_class_of_one_location_is_trained_and_never_tested(its_location, given_folds, capsys):
    clips = dataset([4, 4, 1])
    clips.loc[clips.label == "2", "location"] = its_location
    for fold in range(4) if given_folds else ():
        clips[f"fold{fold}"] = np.where(clips.location.str.endswith(str(fold)), "test", "train")
    *folds, final = splits.make(clips, "all", 0.2).values()
    assert sorted(row for fold in folds for row in fold.test) == list(range(16))
    assert sum(16 in fold.train for fold in folds) >= 3
    assert final.train == list(range(18))
    for fold in folds:
        assert not set(clips.location[fold.train]) & set(clips.location[fold.test])
    assert "cannot be tested on a new one:\n  2" in capsys.readouterr().err


@pytest.mark.parametrize("locations", [["a", "a", "a"], ["a", "b", "c"]])
def test_no_fold_is_drawn_that_could_prove_nothing(locations):
    clips = dataset([2, 1], clips_a_place=1).assign(location=locations)
    folds = list(splits.make(clips, "all", 0.2).values())[:-1]
    assert len(folds) == (2 if "b" in locations else 0)
    assert all(clips.label[fold.train].nunique() == 2 for fold in folds)


def test_ranges_of_one_recording_share_a_location():
    clips = dataset([4, 4]).assign(location="")
    clips["file"] = [f"{row // 4}.wav#t={row},{row + 1}" for row in range(16)]
    assert splits.locations(clips).tolist() == [row // 4 * 4 for row in range(16)]
    with pytest.raises(SoundsceneError, match="share a recording"):
        splits.make(clips.assign(fold1=["test", "train"] * 8), [1], 0.2)


@pytest.mark.parametrize(
    ("column", "cause"), [("location", "a location"), ("copy", "identical audio")]
)
@pytest.mark.parametrize("split", ["fold1", "final"])
def test_given_splits_that_leak_are_refused(column, cause, split):
    clips = dataset([4, 4]).assign(fold1="train")
    clips[split] = np.where(clips.location.str.endswith("0"), "test", "train")
    clips.loc[2, column] = clips.loc[0, column]
    with pytest.raises(SoundsceneError, match=rf"(?s){cause}.*0-0-0 \(tested\) and 0-1-0"):
        splits.make(clips, "all", 0.2)


def test_an_overlap_across_given_folds_is_not_trained_on(capsys):
    clips = dataset([4, 4])
    clips["fold1"] = np.where(clips.location.str.endswith("0"), "test", "train")
    clips.loc[2, "sound"] = clips.loc[0, "sound"]
    split = splits.make(clips, [1], 0.2)["fold1"]
    assert set(clips.location[split.train]) == {"0-2", "0-3", "1-1", "1-2", "1-3"}
    assert "0-1-0" in capsys.readouterr().err


def test_a_fold_that_does_not_exist():
    with pytest.raises(SoundsceneError, match="no fold5. Choose from: 1, 2, 3, 4, final"):
        splits.make(dataset([4, 4]), [5], 0.2)
