from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import msa_lib
from msa_lib.data.datasets import KINDS, SAMPLES, load_dataset
from msa_lib.data.dialogues import Dialogues, Turn
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.treebank import parse_trees
from msa_lib.errors import DataError, SettingError
from msa_lib.evaluation.calibration import best_temperature, calibration_error
from msa_lib.evaluation.metrics import Groups
from msa_lib.models.encoder import Tokens
from msa_lib.models.modern import passages
from msa_lib.papers.modern.recipes import fine_tuned
from msa_lib.papers.modern.related import related_to, shares_text
from msa_lib.papers.modern.task import Related, TargetTask, make_batcher, phrase_batcher
from msa_lib.papers.modern.variants import VARIANTS, suited_to
from msa_lib.papers.multimodal.predictor import utterances_of
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, assert_same_weights, own_table, with_gradients
from tests.tiny_encoder import make_encoder


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    for module in ("training.predicting", "training.loop", "papers.modern.task"):
        monkeypatch.setattr(f"msa_lib.{module}.reduced_precision", lambda device: None)


@pytest.fixture
def variant(tiny_encoder):
    return fine_tuned(encoder=tiny_encoder, trained_layers=2, rate=1e-2, epochs=2, batch_size=8)


def task_on(kind, related=None):
    splits = load_dataset("sample", kind)
    return TargetTask(splits.train, splits.validation, CPU, related)


def stirred(task, variant):
    model = task.seeded_model(variant, 0).eval()
    for weight in model.head.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    return model


def test_the_loss_follows_the_equations(variant):
    splits = load_dataset(own_table(), "utterances")
    task = TargetTask(splits.train, splits.validation, CPU)
    variant = variant.with_settings(modalities="ta", ordinal=0.7)
    model, coder = stirred(task, variant), TextCoder.of(variant.settings.encoder)
    labels, head, losses = task.goal.targets(task.train), model.head, []
    for k in range(5):
        ids = coder.pieces([task.train.texts[k]])[0].ids
        h, x = model.encoder(Tokens.of([ids]))[1:].mean(dim=0), task.train.vectors["audio"][k]
        x = torch.from_numpy(x)
        z = h + head.gates["a"](torch.cat([h, x])).sigmoid() * head.W_m["a"](x)
        p = head.W(z).softmax(dim=0)
        order = sum((p[: c + 1].sum() - float(labels[k] <= c)) ** 2 for c in range(3))
        losses.append(-p[labels[k]].log() + 0.7 * order)
    batch = make_batcher(task.train, coder, variant.settings, labels).batch(np.arange(5))
    found = (with_gradients(loss, model) for loss in (model.loss(batch), sum(losses) / 5))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("kept", [10**9, 3_000, 0])
@pytest.mark.parametrize("kind", KINDS)
def test_kept_states_give_the_whole_models_answers(variant, kind, kept, monkeypatch):
    monkeypatch.setattr("msa_lib.models.modern.batches.KEPT_VALUES", kept)
    task = task_on(kind)
    model = stirred(task, variant)
    batcher = task.batcher_for(model, task.validation)
    batch = batcher.batch(np.arange(len(batcher)))
    assert sorted(batch.places.tolist()) == list(range(len(task.validation)))
    torch.testing.assert_close(model.trained_part()(batch), model(batch), atol=1e-4, rtol=1e-4)


def test_only_the_top_layers_learn(variant):
    task = task_on("aspects")
    before, after = task.build(variant).encoder, fit_one(task, "m", variant, 0, CPU).model().encoder
    assert_same_weights(before.cut_after(1), after.cut_after(1))
    assert not torch.equal(before.layers[1].up.weight, after.layers[1].up.weight)


def test_a_cut_encoder_gives_its_last_kept_layers_states_after_saving_too(variant, tmp_path):
    task, tokens = task_on("aspects"), Tokens.of([np.arange(5, 15)])
    whole, cut = (task.build(variant.with_settings(depth=d)).eval() for d in (1.0, 0.6))
    assert (whole.encoder.depth, cut.encoder.depth, cut.fixed_layers) == (3, 2, 0)
    torch.testing.assert_close(cut.encoder(tokens), whole.encoder(tokens, layer=2))
    fit = fit_one(task, "m", variant.with_settings(depth=0.6, trained_layers=1), 0, CPU)
    fit.save(tmp_path)
    table = msa_lib.load(tmp_path, precision="float32").answer(task.validation)
    expected = task.predict(fit.model(), task.validation)
    np.testing.assert_allclose(table.filter(like="p_"), expected, atol=1e-4)
    with pytest.raises(SettingError, match="depth"):
        variant.with_settings(depth=20)


def test_an_untrained_model_gives_the_classes_shares(variant):
    task = task_on("dialogues")
    lesson, counts = task.lesson(variant, 0), np.bincount(task.goal.targets(task.train)) + 1
    first = lesson.network(lesson.examples.batch(np.arange(2))).softmax(dim=1)[0]
    np.testing.assert_allclose(first.detach(), counts / counts.sum(), atol=1e-6)


@pytest.mark.parametrize("model_type", ["roberta", "electra"])
def test_a_turn_sees_the_earlier_turns_and_no_later_one(variant, model_type, tmp_path):
    variant = variant.with_settings(encoder=str(make_encoder(tmp_path, model_type)), speakers=True)
    task = task_on("dialogues")
    model, turns = stirred(task, variant), [Turn(f"turn {k} was good", "Ann") for k in range(12)]

    def answers(some):
        return task.predict(model, Dialogues((tuple(some),)))

    whole = answers(turns)
    for count in range(1, 12):
        np.testing.assert_allclose(answers(turns[:count]), whole[:count], atol=1e-5)
    assert np.abs(answers([Turn("no"), *turns[1:]])[1] - whole[1]).max() > 1e-4


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), min_size=1), st.booleans())
def test_each_target_is_in_one_passage_that_fits(sizes, can_mask):
    talk = [
        (np.array([-1, *[k] * size, k]), k if is_target else None)
        for k, (size, is_target) in enumerate(sizes)
    ]
    found = list(passages._cut(talk, 30, can_mask))
    assert [k for p in found for k in p.targets] == [k for _, k in talk if k is not None]
    for ids, targets, turns in found:
        assert len(ids) <= 30
        for k, tokens in targets.items():
            assert tokens.tolist() == np.flatnonzero(ids == k).tolist()
            assert (ids if turns is None else ids[turns <= turns[tokens[0]]]).max() == k


def test_a_phrase_is_its_own_tokens_and_the_phrases_share_one_weight(tiny_encoder):
    coder = TextCoder.of(tiny_encoder)
    forest = parse_trees(["(1 (2 It) (1 (1 (2 is) (1 n't)) (3 (3 good) (2 .))))"])
    batch = phrase_batcher(forest, coder, 0.5).batch(np.array([0]))
    spans = dict(enumerate(coder.pieces(["It isn't good."])[0].spans.tolist()))
    tokens = batch.at[batch.members].split(batch.sizes.tolist())
    texts = ["".join("It isn't good."[slice(*spans[t])] for t in x.tolist()) for x in tokens]
    found = dict(zip(batch.places.tolist(), (text.strip() for text in texts), strict=True))
    assert (found[8], found[6], found[3]) == ("Itisn'tgood.", "good.", "isn't")
    assert batch.weights.tolist() == pytest.approx([1, *[0.5 / 8] * 8])


@pytest.mark.parametrize("name", ["modern", "words-linear"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_scored_answers_from_a_file(variant, kind, name, tmp_path):
    splits, task = load_dataset("sample", kind), task_on(kind)
    chosen = {"modern": variant.with_settings(modalities="tav")}
    suited = suited_to(splits, VARIANTS | chosen)
    assert ("modern-text" in suited) == (kind == "utterances")
    fit = fit_one(task, name, suited[name], 0, CPU)
    fit.save(tmp_path)
    given = splits.test if kind == "utterances" else next((SAMPLES / kind).glob("test.*"))
    table = msa_lib.load(tmp_path, precision="float32").predict(given)
    found = table[["score"]] if task.goal.is_scored else table.filter(like="p_")
    np.testing.assert_allclose(found.dropna(), task.predict(fit.model(), splits.test), atol=1e-4)


def test_a_model_of_words_refuses_utterances_with_none(tmp_path):
    task = task_on("utterances")
    fit_one(task, "m", VARIANTS["words-linear"], 0, CPU).save(tmp_path)
    wordless = task.validation.with_rows(row._replace(text="") for row in task.validation.rows)
    with pytest.raises(DataError, match="reads words"):
        msa_lib.load(tmp_path).predict(wordless)


def test_a_treebanks_model_reads_plain_text_with_no_parser(variant, tmp_path, monkeypatch):
    monkeypatch.setattr("msa_lib.data.english.parse", None)
    fit_one(task_on("trees"), "m", variant, 0, CPU).save(tmp_path)
    model = msa_lib.load(tmp_path, precision="float32")
    found = model.predict(["It isn't good.", "[It [[is n't] [good .]]]"]).filter(like="p_")
    np.testing.assert_allclose(found.iloc[0], found.iloc[1], atol=1e-6)


def test_a_fit_starts_from_the_related_sets_encoder(variant):
    other = task_on("trees")
    task = task_on("aspects", Related(other.train, other.validation, variant))
    start = task.lesson(variant.with_settings(first="sst"), 1).network.encoder
    expected = fit_one(other, "m", variant, 0, CPU).model().trained_part().encoder
    assert_same_weights(start, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_related_set_of_any_kind_trains_first_without_the_held_out_texts(variant, kind):
    name, splits = str(SAMPLES / kind), load_dataset("sample", kind)
    copied = splits.train.take(np.array([0]))
    related, left_out = related_to(replace(splits, test=copied, validation=copied), name)
    assert left_out >= 1
    assert copied.texts[0] not in related.train.texts
    task = task_on("aspects", related._replace(variant=related.variant.with_recipe(epochs=1)))
    start = task.lesson(variant.with_settings(first=name), 0).network.encoder
    assert not torch.equal(start[0].up.weight, task.lesson(variant, 0).network.encoder[0].up.weight)


def test_a_shared_text_is_found_whatever_its_case_and_marks():
    related = utterances_of(["How YOU doin' ?", "How are you?"])
    assert shares_text(related, utterances_of(["how you doin"])).tolist() == [True, False]


def test_the_temperature_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5_000, 3))
    gold = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert best_temperature(3 * logits, gold) == pytest.approx(3, rel=0.1)
    groups, is_right = Groups.of(np.arange(5_000)), logits.argmax(axis=1) == gold
    errors = [
        calibration_error(softmax(k * logits, axis=1).max(axis=1), is_right, groups).value
        for k in (1, 3)
    ]
    assert errors[0] < 3 < 15 < errors[1]


def test_the_calibration_error_by_hand():
    found = calibration_error(
        np.array([0.95, 0.95, 0.55, 1]), np.arange(4) > 0, Groups.of(np.arange(4))
    )
    assert found.value == pytest.approx(100 * (0.9 + 0.45) / 4)


def test_a_fit_is_calibrated_on_validation(variant):
    task = task_on("aspects")
    model = fit_one(task, "m", variant, 0, CPU).model()
    logits, gold = task.logits(model, task.validation), task.goal.targets(task.validation)
    assert float(model.temperature) == pytest.approx(best_temperature(logits, gold))
    np.testing.assert_allclose(
        task.predict(model, task.validation), softmax(logits / float(model.temperature), axis=1)
    )


@pytest.mark.parametrize(("words", "expected"), [(1, (32, 1)), (1_000, (8, 4))])
def test_long_texts_go_in_smaller_batches_and_as_many_to_a_step(words, expected):
    table = own_table()
    splits = load_dataset(table.assign(text=table.text + " more" * words), "utterances")
    recipe = suited_to(splits, VARIANTS)["modern"].recipe
    assert (recipe.batch_size, recipe.accumulate) == expected


@pytest.mark.parametrize("kind", ["dialogues", "utterances"])
def test_by_default_a_name_is_read_before_a_turn_and_not_before_an_utterance(kind, tiny_encoder):
    named, nameless = (load_dataset(own_table().assign(speaker=s), kind) for s in ("Ann", ""))

    def tokens(trained_on, given):
        settings = suited_to(trained_on, VARIANTS, tiny_encoder)["modern"].settings
        return make_batcher(given.test, TextCoder.of(tiny_encoder), settings).lengths.sum()

    assert (tokens(named, named) > tokens(named, nameless)) == (kind == "dialogues")
    assert tokens(nameless, named) == tokens(nameless, nameless)
