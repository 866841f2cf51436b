"""A run's recipe as text that both gammon and the user edit."""

import json
import re
from typing import Any

import tomlkit
from tomlkit.items import Item

from selfplay.training.recipe import Recipe, Settings

CHOSEN = "# Left to gammon:"


def rewritten(text: str, settings: Settings, recipe: Recipe) -> str:
    """The `settings` that were given, with the user's own comments, then as comments all the others in force."""
    above, _, below = text.partition(f"{CHOSEN}\n")
    document = tomlkit.parse(above + _without_chosen(below, tomlkit.parse(text), recipe))
    remarks = []
    for key in [key for key in document if key not in settings]:
        if isinstance(item := document.item(key), Item) and item.trivia.comment:
            remarks.append(f"{_as_comment(key, item.unwrap())}  {item.trivia.comment}")
        del document[key]
    document.update({key: value for key, value in settings.items() if document.get(key) != value})
    others = [_as_comment(key, value) for key, value in recipe.settings().items() if key not in settings]
    return "\n".join([document.as_string().strip(), *remarks, "", CHOSEN, *others, ""])


def _without_chosen(text: str, given: Settings, recipe: Recipe) -> str:
    """gammon wrote one comment for each setting that is not `given`. If it is not clear which, all stay."""
    lines, defaults = text.split("\n"), Recipe().settings()
    for key, value in recipe.settings().items():
        comments = [line for line in lines if re.fullmatch(rf"# {key} = (\[[0-9, ]*]|[^ #]+)", line)]
        likely = [line for line in (_as_comment(key, defaults[key]), _as_comment(key, value)) if line in comments]
        if key not in given and (likely or len(comments) == 1):
            lines.remove((likely or comments)[0])
    return "\n".join(lines).strip()


def _as_comment(key: str, value: Any) -> str:
    return f"# {key} = {json.dumps(value)}"
