"""Seeded damage to the page's requests and to the files that it reads."""

import argparse
import json
import random
from collections import Counter
from urllib.parse import quote

from input_mutations import PIECES, mutated
from web_site import WALL_S, LocalSite, event, write_events

from enose.bridges.web.history import History, Minute, PastEpisode
from enose.cli import teach

REQUESTS_PER_CASE = 100
CHANGES = [
    b'{"action": "label", "ids": ["1", "2"], "name": "coffee"}',
    b'{"action": "rename", "odor": "--undo", "name": "../tea"}',
    b'{"action": "forget", "odor": "tea"}',
    b'{"action": "undo"}',
]
QUERIES = {
    "/live": {"epoch": "", "after": "1.5"},
    "/history": {"span": "day"},
    "/events": {"skip": "8", "kind": "A", "from": str(WALL_S), "to": "2e9"},
    "/metrics": {},
}
LABELS = b'{"now": {"events": {"1": "tea"}}, "before": {}, "change": "taught", "later": [1]}'
WORDS = [*PIECES, "--", "/", "..", "%", "&", "@", "\\u0000", "\\n"]


def damaged_site(rng, folder):
    path = folder / "history.jsonl"
    path.unlink(missing_ok=True)
    for record in (Minute(WALL_S // 60, "odor", "tea", 2.0), PastEpisode(1, "air", None, 5, 0.5)):
        History(path).add(record)
    write_events(folder, map(event, range(12)))
    (folder / "labels.json").write_bytes(LABELS)
    for file in (path, folder / "index.jsonl", folder / "labels.json"):
        file.write_bytes(mutated(rng, file.read_bytes()))
    return LocalSite(folder, History(path))


def check_site(folder, seed):
    """Nothing fails, and only the right secret from our own origin starts a change, as asked."""
    rng, outcomes = random.Random(seed), Counter()
    site = damaged_site(rng, folder)
    parser = argparse.ArgumentParser(exit_on_error=False)
    teach.add_arguments(parser)

    def sometimes(text, chance):
        damage = rng.random() < chance
        return mutated(rng, text.encode(), WORDS).decode("latin-1") if damage else text

    right = {"Authorization": f"Bearer {site.secret}", "Origin": "http://localhost"}
    for _ in range(REQUESTS_PER_CASE):
        path, query = rng.choice([*QUERIES.items()])
        query = "&".join(f"{key}={quote(sometimes(value, 0.5))}" for key, value in query.items())
        target, host = f"{sometimes(path, 0.1)}?{query}", sometimes("localhost", 0.1)
        assert site.request("GET", target, Host=host).status < 500, target

        headers = {name: sometimes(value, 0.2) for name, value in right.items()}
        body, address = mutated(rng, rng.choice(CHANGES), WORDS), f"192.0.2.{rng.randrange(5)}"
        status = site.request("POST", "/teach", body, address, Host="localhost", **headers).status
        assert status < 500, body
        outcomes["started" if status == 200 else "refused"] += 1
        if status == 200:
            assert headers["Authorization"] == right["Authorization"]
            assert headers["Origin"].endswith("://localhost")
            asked, args = json.loads(body), parser.parse_args(site.teacher.asked.pop())
            assert (args.name, args.ids) == (asked.get("name"), asked.get("ids", []))
            assert (args.undo, args.events) == (asked["action"] == "undo", None)
        assert not site.teacher.asked
    site.pairings.revoke_all()
    return outcomes
