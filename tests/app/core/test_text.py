import pytest

from scattergather.core.text import clean_name, clean_note
from scattergather.errors import UserError


@pytest.mark.parametrize("clean_text", [clean_name, clean_note])
def test_joiners_are_kept_and_control_characters_are_not(clean_text):
    assert clean_text("کتاب\u200cها\x1bو") == "کتاب\u200cها و"


def test_a_name_needs_a_visible_character():
    with pytest.raises(UserError):
        clean_name("\u200d \u200c")
