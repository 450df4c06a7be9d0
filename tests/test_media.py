"""`msa extract`, on clips that are made here."""

import shutil
import tempfile
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal import stored
from msa_lib.data.multimodal.sources import read_for_prediction
from msa_lib.errors import DataError
from msa_lib.media.decoding import Pictures, Sound, opened
from msa_lib.media.extract import Extractor, extract
from msa_lib.media.pauses import spoken_spans
from msa_lib.media.speech import monotonic_starts
from tests.clips import RATE, portrait, spaced, speech, write_clip
from tests.helpers import program

WHISPER = "openai/whisper-tiny"


def speaking(test):
    needs_voice = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="no espeak-ng on PATH")
    return pytest.mark.slow(needs_voice(test))


def tone(seconds):
    return 0.3 * np.sin(np.arange(round(seconds * RATE)) / 10)


def spans_in(path):
    with tempfile.TemporaryFile() as spool:
        return spoken_spans(Sound(path, spool))


@given(st.integers(1, 4), st.integers(0, 4), st.integers(0, 99))
def test_the_alignment_is_the_best_monotonic_path(tokens, spare, seed):
    affinity = np.random.default_rng(seed).normal(size=(tokens, tokens + spare))

    def worth(starts):
        edges = [*starts, None]
        return sum(affinity[k, edges[k] : edges[k + 1]].sum() for k in range(tokens))

    paths = [(0, *cuts) for cuts in combinations(range(1, tokens + spare), tokens - 1)]
    assert tuple(monotonic_starts(affinity)) == max(paths, key=worth)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_sound_is_cut_at_its_pauses_and_nothing_long_is_left(tmp_path, noise):
    sound, spans = spaced([tone(1), tone(2.5), tone(45)], pause=1.5)
    sound += np.random.default_rng(0).normal(0, noise, len(sound))
    found = np.array(spans_in(write_clip(tmp_path / "a.wav", sound)))
    np.testing.assert_allclose([*found[:2], (found[2, 0], found[-1, 1])], spans, atol=0.13)
    assert np.diff(found).max() <= 20
    assert found[3:, 0].tolist() == found[2:-1, 1].tolist()


def test_sound_that_starts_late_keeps_its_time(tmp_path):
    path = write_clip(tmp_path / "a.mkv", spaced([tone(1)], 1)[0], lambda t: portrait(), delay=2)
    np.testing.assert_allclose(spans_in(path), [[3, 4]], atol=0.2)


@pytest.mark.parametrize("rotation", [0, 90, -90, 180])
def test_frames_are_upright_and_found_by_time_at_a_varying_rate(tmp_path, rotation):
    times = [0, 0.03, 0.06, 2, 2.5, 14, 14.1, 30]

    def picture(time):
        image = np.zeros((48, 64, 3), np.uint8)
        image[:16, :16] = 40 + 25 * times.index(time)
        return image

    with opened(write_clip(tmp_path / "a.mp4", None, picture, times, rotation)) as media:
        pictures = Pictures(media)
        for time, shown in ((0.04, 0.03), (1.9, 0.06), (2.6, 2.5), (20, 14.1), (2.1, 2), (99, 30)):
            assert np.abs(pictures.at(time) - picture(shown).astype(int))[:12, :12].mean() < 6


def test_memory_does_not_hold_a_videos_sound_or_features(tmp_path):
    path = write_clip(tmp_path / "a.wav", tone(1200))  # 38 MB of samples
    tracemalloc.start()
    spans = spans_in(path)
    with stored.FeatureWriter() as writer:
        for clip in range(1000):  # 40 MB
            writer.add(clip, np.ones(10_000), np.zeros((1, 1, 1), "u1"), *np.ones((3, 2, 2)))
        writer.save(tmp_path / "a.npz", {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert spans[-1][1] == pytest.approx(1200, abs=0.1)
    assert np.load(tmp_path / "a.npz")["audio"].sum(dtype=float) == 10**7
    assert peak < 20e6


def test_a_file_that_is_cut_short_is_not_taken_for_a_short_one(tmp_path):
    path = write_clip(tmp_path / "a.mkv", tone(20))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(DataError, match=r"a.mkv is cut short, at \d+ of 20 s"):
        spans_in(path)


def test_a_playlist_named_like_a_video_opens_no_other_file(tmp_path):
    write_clip(tmp_path / "other.wav", tone(1))
    (tmp_path / "a.avi").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(DataError, match="damaged, or is no video"):
        spans_in(tmp_path / "a.avi")


@speaking
def test_words_are_heard_and_timed(tmp_path):
    words = ["this", "movie", "was", "really", "wonderful"]
    sound, spans = spaced([speech(word) for word in words], pause=0.25)
    write_clip(tmp_path / "a.wav", sound)
    extract(tmp_path / "a.wav", tmp_path / "heard", whisper=WHISPER)
    assert "really wonderful" in read_for_prediction(tmp_path / "heard").texts[0].lower()

    (tmp_path / "mine.csv").write_text(f"video_id;text\na.wav;{' '.join(words)}\n")
    extract(tmp_path, tmp_path / "given", whisper=WHISPER)
    times = np.load(tmp_path / "given/features/a.npz")["word_times"]
    middles = spans.mean(axis=1)
    assert ((times[:, 0] < middles) & (middles < times[:, 1])).all()


@speaking
def test_odd_clips_are_handled_and_a_corrupt_one_loses_nothing(tmp_path, monkeypatch):
    source, out, sound = tmp_path / "in", tmp_path / "out", spaced([speech("what a film")], 0.5)[0]
    source.mkdir()
    write_clip(source / "mute.mp4", None, lambda t: portrait(), np.arange(0, 2, 0.1))
    write_clip(source / "faceless.mp4", sound, lambda t: np.full((96, 96, 3), 90, np.uint8))
    write_clip(
        source / "sideways.MOV", sound, lambda t: portrait(), [0, 0.1, 1.3, 1.9], rotation=90
    )
    (source / "broken.mp4").write_bytes((source / "mute.mp4").read_bytes()[:2000])
    with pytest.raises(DataError, match=r"broken.mp4 is damaged.*\n.*3 videos"):
        extract(source, out, whisper=WHISPER)
    found = read_for_prediction(out)
    assert [row.video for row in found.rows] == ["faceless", "mute", "sideways"]
    assert np.isfinite(found.vectors["audio"]).all(axis=1).tolist() == [True, False, True]
    assert found.faces.any(axis=(1, 2, 3)).tolist() == [False, True, True]
    assert np.isnan(found.per_utterance("visual")).any(axis=1).tolist() == [True, True, False]
    assert found.is_per_word("audio")

    extract(source / "mute.mp4", tmp_path / "mute", whisper=WHISPER)
    assert read_for_prediction(tmp_path / "mute").per_utterance("visual").shape == (1, 768)

    # Labels and columns that the user adds outlive a second run, which repeats no work.
    table = pd.read_csv(out / "utterances.csv").assign(label=["-1.5", "", "2"], note="=1+1")
    table.to_csv(out / "utterances.csv", sep=";", index=False)
    (source / "broken.mp4").unlink()
    with monkeypatch.context() as patched:
        patched.delattr(Extractor, "_extract")
        extract(source, out, whisper=WHISPER)
    shutil.copy(source / "mute.mp4", source / "new.mp4")
    extract(source, out, whisper=WHISPER)
    assert read_for_prediction(out).label_names == ["-1.5", "?", "2", "?"]
    assert pd.read_csv(out / "utterances.csv")["note"][0] == "'=1+1"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,0,1", "no file for 1 of the table's videos"),
        ("a,1,0:00.5", "runs from 1 to 0.5"),
        ("a,5,6", "lasts 1.0 s"),
    ],
)
def test_segments_that_do_not_fit_are_refused(tmp_path, row, message):
    write_clip(tmp_path / "a.wav", tone(1))
    (tmp_path / "segments.csv").write_text(f"video_id,start,end\n{row}\n")
    with pytest.raises(DataError, match=message):
        extract(tmp_path, tmp_path / "out")


def test_a_table_that_cannot_be_read_is_not_passed_over(tmp_path):
    write_clip(tmp_path / "a.wav", tone(1))
    (tmp_path / "labels.csv").write_text("file,label\na.wav,positive\n")
    with pytest.raises(DataError, match=r"labels\.csv is no table with a column video_id"):
        extract(tmp_path, tmp_path / "out")


@speaking
def test_from_videos_through_training_to_a_prediction(tmp_path):
    """A positive remark is said in a high voice, with the picture the right way round."""
    texts = {"positive": "i love this wonderful film", "negative": "i hate this terrible film"}
    voices = {
        label: speech(texts[label], pitch) for label, pitch in zip(texts, (80, 20), strict=True)
    }
    (tmp_path / "in").mkdir()
    rows, face = [], portrait()
    for number, labels in enumerate([list(texts), list(texts)[::-1]] * 2 + [list(texts)]):
        sound, spans = spaced([voices[label] for label in labels], pause=0.6 + number / 20)
        middle, views = spans.ravel()[1:3].mean(), {"positive": face, "negative": face[:, ::-1]}
        shown = [views[label] for label in labels]
        write_clip(tmp_path / f"in/{number}.mp4", sound, lambda t, s=shown, m=middle: s[int(t > m)])
        # Prediction cuts at the pauses, so training must have met some silence round the words.
        cuts = spans + np.array([-0.04, 0.04]) * number
        rows += [(number, *cut, texts[k], k) for cut, k in zip(cuts, labels, strict=True)]
    columns = ["video_id", "start", "end", "text", "label"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "in/segments.csv", index=False)
    commands = [
        f"extract in --out data --whisper {WHISPER}",
        "run bclstm -p dataset data -p models bc-lstm,uni-svm-v -p epochs 8 --out run",
        "predict run/model in/1.mp4 --out found.csv",
    ]
    for command in commands:
        done = program("msa", *command.split(), cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert load_dataset(tmp_path / "data").train.streams() == {
        "text": ["words"],
        "audio": ["6,373 values an utterance", "65 values a word"],
        "visual": ["384 values a word", "face crops"],
    }
    runs = pd.read_json(tmp_path / "run/results.json", typ="series")["runs"]
    assert [run["test"]["accuracy"] for run in runs] == [100, 100]
    assert pd.read_csv(tmp_path / "found.csv")["label"].tolist() == ["negative", "positive"]
