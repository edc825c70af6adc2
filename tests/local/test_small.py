from autoswarm_nb.core.engine.prompt import Prompt, Turn
from autoswarm_nb.core.models import profile as small


def test_repeated_names_are_numbered():
    assert list(small.told_apart(["Cook", "Critic", "COOK", "Cook"])) == ["Cook", "Critic", "COOK 2", "Cook 3"]


def test_only_a_cap_of_about_a_paragraph_brings_a_word_limit():
    prompt = Prompt("system", "", "task", [Turn("Cook", "Apples.")], "Go on.")
    [_, user], _ = small.fitted(prompt, 260).messages()
    assert user["content"].endswith("The Cook wrote:\nApples.\n\nGo on. Keep your reply short: at most 80 words.")
    assert {small.fitted(prompt, cap).instruction for cap in (None, 20, 8192)} == {"Go on."}


def test_bounds_are_added_only_where_a_schema_has_none():
    text, own = {"type": "string"}, {"type": "string", "maxLength": 900}
    fields = small.bounded({"properties": {"tags": {"type": "array", "items": text}, "body": own}})["properties"]
    assert fields == {"tags": {"type": "array", "maxItems": 8, "items": text | {"maxLength": 200}}, "body": own}
