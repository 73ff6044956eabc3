import pytest
import torch

from figureground.core.errors import InputError
from figureground.models.words import TEXT_MODEL, read_words

LINES = ["5 2", "Green 9 9", "spring 1 0", "green 0 3", "t-shirt 4 4", "", "red @ x 1 1", "Red 2 2"]


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", " \r\n")])
def test_a_name_is_its_own_vector_or_the_mean_of_its_words(encoding, ending, tmp_path):
    (path := tmp_path / "glove.txt").write_bytes(ending.join(LINES).encode(encoding))
    words = read_words(str(path), ["spring green", "Spring_Green", "T-shirt", "red"])
    assert words.vectors.tolist() == [[0.5, 1.5], [0.5, 1.5], [4, 4], [2, 2]]
    assert words.origin == "glove.txt" and "glove.txt" in words.note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read"),
        ("red 1 2\n", "no vector for 'hen'"),
        ("red 1 2\nhen 1\n", "differ in length"),
        ("red 1 2\nhen 1 nan\n", "not finite"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(text, message, tmp_path):
    if text:
        (tmp_path / "glove.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_words(str(tmp_path / "glove.txt"), ["red", "hen"])


@pytest.mark.hub
def test_a_text_model_puts_related_names_together():
    words = read_words(TEXT_MODEL, ["hen", "duck", "magenta", "violet"])
    distances = torch.cdist(words.vectors, words.vectors).fill_diagonal_(torch.inf)
    assert distances.argmin(1).tolist() == [1, 0, 3, 2]
    assert "not from GloVe" in words.note
