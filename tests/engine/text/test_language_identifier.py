import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from clustering.text.language_identifier import load_identifier

TEXTS = ["le chat dort sur la table", "die Katze schläft auf dem Tisch", "猫在桌子上睡觉", "a", ""]


def test_cached_model_predicts_as_the_packaged_model_and_replaces_a_damaged_cache(tmp_path):
    expected_predictions = list(map(load_identifier(tmp_path).classify, TEXTS))
    (weights_path,) = tmp_path.glob("*/feature_weights.npy")
    weights_path.write_bytes(b"")
    load_identifier(tmp_path)
    inode = weights_path.stat().st_ino
    cached_identifier = load_identifier(tmp_path)
    assert weights_path.stat().st_size and weights_path.stat().st_ino == inode
    assert list(map(cached_identifier.classify, TEXTS)) == expected_predictions

    packaged_identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    packaged_identifier.set_languages(cached_identifier.labels)
    for text, (language, probability) in zip(TEXTS, expected_predictions, strict=True):
        assert packaged_identifier.classify(text) == (language, pytest.approx(probability, rel=1e-4))


def test_model_loads_when_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert load_identifier(tmp_path / "file").classify(TEXTS[0])[0] == "fr"
