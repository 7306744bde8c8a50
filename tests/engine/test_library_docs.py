import re
from dataclasses import fields
from pathlib import Path

import clustering

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")


def test_the_examples_run_and_their_assertions_hold(capsys):
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), {})
    assert "orchard" in capsys.readouterr().out.lower()


def test_every_option_is_documented():
    assert all(f"| `{option.name}` |" in PAGE for option in fields(clustering.Options))
