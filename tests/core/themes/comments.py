"""Comments with known themes, and a loopback model that reads them by their key words."""

import random
import re
from collections import Counter

import pandas as pd

from autoswarm_nb.core import Team
from tests.support.scripts import agents, obliging

TEMPLATE = "What went wrong? {text}"
WORDINGS = {
    "Late parcel": "parcel still late",
    "Slow courier": "courier very slow",
    "Wrong invoice": "invoice total wrong",
    "Lost password": "password reset fails",
    "Bad smell": "fabric smells awful",
}


def comments(sizes):
    """`sizes` gives the rows of each theme. Every row has a word of its own."""
    texts = [f"{WORDINGS[theme]} w{theme[0]}{theme[-1]}{n}" for theme, size in sizes.items() for n in range(size)]
    return pd.DataFrame({"text": texts})


def shuffled(frame):
    return frame.iloc[random.Random(1).sample(range(len(frame)), len(frame))]


def themes_in(text):
    return [theme for theme, wording in WORDINGS.items() for _ in re.findall(wording, text.lower())]


def reader(request):
    if request.schema_name == "Naming":
        seen = Counter(themes_in(request.prompt.rpartition("Rows of this group")[2]))
        theme = seen.most_common(1)[0][0] if seen else "none"
        return {"theme": theme, "definition": f"It says that the {WORDINGS.get(theme)}."}
    if request.schema_name == "Verdict":
        return {"similar": False}
    if request.schema_name == "Tags":
        allowed = request.schema["properties"]["themes"]["items"]["enum"]
        themes = [theme for theme in themes_in(request.prompt) if theme in allowed]
        return {"how_many": len(themes), "themes": themes}
    return obliging(request)


def team_on(server, reply=reader, **settings):
    server.reply = reply
    return Team(agents(server, "Reader"), **settings)


def asked(server, schema_name):
    return [request for request in server.requests if request.schema_name == schema_name]
