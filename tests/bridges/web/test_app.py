import json

import pytest
from web_site import WALL_S, LocalSite, event, write_events

from enose.bridges.web.pairing import Pairings, TooManyGuesses

UNDO = {"action": "undo"}


@pytest.fixture
def site(tmp_path):
    return LocalSite(tmp_path)


@pytest.mark.parametrize("path", ["/pair", "/teach", "/rebaseline"])
def test_a_change_needs_the_secret_in_its_header(site, path):
    for offered in ("", "Bearer ", "Bearer wrong", f"Basic {site.secret}"):
        response = site.post(f"{path}?pair={site.secret}", UNDO, Authorization=offered)
        assert (response.status, "enose web --pair" in response.text) == (401, True)
    assert not site.teacher.asked


def test_secrets_hold_side_by_side_until_they_are_revoked_and_are_stored_nowhere(site, tmp_path):
    secrets = [site.secret, Pairings(tmp_path).add()]

    def statuses():
        return [site.post("/pair", Authorization=f"Bearer {secret}").status for secret in secrets]

    assert statuses() == [200, 200]
    stored = "".join(file.name + file.read_text() for file in tmp_path.iterdir())
    assert not any(secret in stored for secret in secrets)
    assert Pairings(tmp_path).revoke_all() == 2
    assert statuses() == [401, 401]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:8765"}, 200),
        ({"Origin": "https://nose.example", "Sec_Fetch_Site": "same-origin"}, 200),  # by a proxy
        ({"Origin": "http://127.0.0.1:8000"}, 403),
        ({"Origin": "http://127.0.0.1:8765.example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:8765", "Sec_Fetch_Site": "same-site"}, 403),
    ],
)
def test_another_origin_is_refused_even_with_the_secret(site, headers, status):
    assert site.post("/teach", UNDO, Host="127.0.0.1:8765", **headers).status == status
    assert len(site.teacher.asked) == (status == 200)


def test_wrong_guesses_shut_out_their_own_address_only(site):
    guesses = [site.post("/pair", Authorization=f"Bearer {n}").status for n in range(7)]
    assert guesses == [401] * 5 + [429] * 2
    refusal = site.post("/pair")
    assert (refusal.status, refusal.headers["Retry-After"]) == (429, "60")
    assert site.request("GET", "/live").status == 200
    assert site.post("/pair", address="192.0.2.2").status == 200


def test_an_address_is_let_in_again_after_a_minute(site):
    assert not any(site.pairings.admits("wrong", "phone", now) for now in range(5))
    with pytest.raises(TooManyGuesses):
        site.pairings.admits(site.secret, "phone", 59)
    assert site.pairings.admits(site.secret, "phone", 60)


def test_a_name_stays_one_value_of_one_option(site):
    site.post("/teach", {"action": "label", "ids": ["3", "12"], "name": "--events=../x y"})
    site.post("/teach", {"action": "rename", "odor": "-h", "name": "$(thé)"})
    assert site.teacher.asked == [
        ["3", "12", "--as=--events=../x y"],
        ["--rename=-h", "--as=$(thé)"],
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"ids": ["../3"]},
        {"ids": ["--undo"]},
        {"ids": []},
        {"ids": ["1"] * 101},
        {"name": ""},
        {"name": "a\0"},
        {"name": "n" * 101},
        {"events": "/etc"},
    ],
)
def test_a_bad_change_is_refused_by_the_name_of_its_field(site, fields):
    response = site.post("/teach", {"action": "label", "ids": ["3"], "name": "tea"} | fields)
    assert (response.status, next(iter(fields)) in response.text) == (400, True)


def test_clean_air_with_no_daemon_says_so(site):
    response = site.post("/rebaseline")
    assert (response.status, "no daemon" in response.text) == (409, True)


def ids(page):
    return [int(found["id"]) for found in page["events"]]


def test_events_come_newest_first_by_page_kind_or_time(site, tmp_path):
    write_events(tmp_path, [event(n, "AB"[n % 2]) for n in range(1, 21)])
    assert ids(site.get("/events")) == [20, 19, 18, 17, 16, 15, 14, 13]
    assert ids(site.get("/events?skip=999")) == [4, 3, 2, 1]
    assert ids(site.get("/events?kind=B&skip=8")) == [3, 1]
    inside_the_second = WALL_S + 2 * 3600 + 30
    assert ids(site.get(f"/events?from={inside_the_second}&to={inside_the_second + 3600}")) == [
        3,
        2,
    ]


def test_the_events_follow_their_labels(site, tmp_path):
    write_events(tmp_path, [event(1), event(2), event(3, air_s=0.0), event(4)])
    before = site.get("/events")
    assert site.get("/live")["events"] == before["stamp"]
    labels = {"now": {"events": {"2": "tea"}}, "before": {}, "change": "taught tea"}
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    assert site.get("/live")["events"] != before["stamp"]
    after = site.get("/events")
    assert after["kinds"] == {"A": {"count": 4, "label": "tea", "unnamed": ["4", "1"]}}
    assert (before["undo"], after["undo"]) == (None, "taught tea")
    (tmp_path / "labels.json").write_text("{")
    assert "damaged" in site.get("/events")["trouble"]


def test_the_events_follow_an_index_that_grows_in_pieces_or_is_rewritten(site, tmp_path):
    write_events(tmp_path, [event(1), event(2, ongoing=True), event(2), event(3)])
    index = tmp_path / "index.jsonl"
    whole = index.read_bytes()
    for length in (*range(0, len(whole), 70), len(whole)):
        index.write_bytes(whole[:length])
        page = site.get("/events")
    assert (ids(page), page["events"][1]["ongoing"]) == ([3, 2, 1], False)
    write_events(tmp_path, map(event, range(2, 8)))
    assert ids(site.get("/events")) == [7, 6, 5, 4, 3, 2]
