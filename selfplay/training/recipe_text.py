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
    document = tomlkit.parse(above + _without_chosen(below, tomlkit.parse(text)))
    remarks = []
    for key in [key for key in document if key not in settings]:
        if isinstance(item := document.item(key), Item) and item.trivia.comment:
            remarks.append(f"{_as_comment(key, item.unwrap())}  {item.trivia.comment}")
        del document[key]
    document.update({key: value for key, value in settings.items() if document.get(key) != value})
    others = [_as_comment(key, value) for key, value in recipe.settings().items() if key not in settings]
    return "\n".join([document.as_string().strip(), *remarks, "", CHOSEN, *others, ""])


def _without_chosen(text: str, given: Settings) -> str:
    """gammon wrote one comment for each setting that is not `given`: the one with its default, or else the first."""
    lines = text.split("\n")
    for key, default in Recipe().settings().items():
        comments = [line for line in lines if re.fullmatch(rf"# {key} = (\[[0-9, ]*]|[^ #]+)", line)]
        if comments and key not in given:
            lines.remove(usual if (usual := _as_comment(key, default)) in comments else comments[0])
    return "\n".join(lines).strip()


def _as_comment(key: str, value: Any) -> str:
    return f"# {key} = {json.dumps(value)}"
