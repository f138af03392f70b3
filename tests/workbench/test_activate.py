import dataclasses
import os
import shutil
import tempfile
from pathlib import Path

import msgspec
import pytest
from daemons import live_daemon
from scripted_nose import scripted_nose

from enose.cli.main import main
from enose.client import Client
from enose.models import Model


@pytest.fixture(scope="module")
def running():
    folder = Path(tempfile.mkdtemp(prefix="enose-"))
    with live_daemon(folder, folder / "sock", model=folder / "data" / "model.npz") as daemon:
        yield daemon
    shutil.rmtree(folder)


@pytest.fixture
def slot(running, monkeypatch):
    monkeypatch.setenv("ENOSE_SOCKET", str(running.socket_path))
    path = running.socket_path.parent / "data" / "model.npz"
    path.parent.mkdir()
    yield path
    shutil.rmtree(path.parent)


@pytest.fixture
def variant(model, tmp_path):
    def save(name, **facts):
        facts = msgspec.structs.replace(model.facts, classes=(*model.classes[:-1], name), **facts)
        dataclasses.replace(model, facts=facts).save(tmp_path / f"{name}.npz")
        return str(tmp_path / f"{name}.npz")

    return save


def serving(daemon):
    return daemon.status()["model"]["classes"][-1]


def files(slot):
    return {path.name: Model.load(path).classes[-1] for path in slot.parent.iterdir()}


def test_previous_goes_back_and_then_forward(running, slot, variant):
    for name in ("first", "second", "second"):
        assert main(["activate", variant(name)]) == 0
    assert serving(running) == "second"
    assert files(slot) == {"model.npz": "second", "model.previous.npz": "first"}
    for name in ("first", "second"):
        assert main(["activate", "--previous"]) == 0
        assert serving(running) == files(slot)["model.npz"] == name


def test_the_group_can_read_the_model_whatever_the_umask(slot, variant):
    before = os.umask(0o077)
    try:
        assert main(["activate", variant("first")]) == 0
    finally:
        os.umask(before)
    assert slot.stat().st_mode & 0o777 == 0o640


def test_a_model_that_cannot_run_changes_nothing(running, slot, variant, model, tmp_path, capsys):
    main(["activate", variant("first")])
    foreign = variant("foreign", channels=tuple(f"x{name}" for name in model.channels))
    (tmp_path / "log.csv").write_text("time,label,a\n")
    for argument, message in [
        (foreign, "the daemon lacks the model's channels"),
        (str(tmp_path / "log.csv"), "not an enose model"),
        ("--previous", "no previous model"),
    ]:
        assert main(["activate", argument]) == 1
        assert message in capsys.readouterr().err
    assert (serving(running), files(slot)) == ("first", {"model.npz": "first"})


def test_a_refusal_by_the_daemon_is_rolled_back(running, slot, variant, monkeypatch, capsys):
    for name in ("first", "second"):
        main(["activate", variant(name)])
    reload = Client.reload

    def damage_once(client):
        monkeypatch.setattr(Client, "reload", reload)
        slot.write_bytes(b"damaged")
        return reload(client)

    monkeypatch.setattr(Client, "reload", damage_once)
    assert main(["activate", variant("third")]) == 1
    assert "the daemon refused the model" in capsys.readouterr().err
    assert files(slot) == {"model.npz": "second", "model.previous.npz": "first"}
    assert (serving(running), running.status()["model_error"]) == ("second", None)


def test_a_damaged_file_is_kept_aside_and_the_previous_model_stays(slot, variant):
    for name in ("first", "second"):
        main(["activate", variant(name)])
    slot.write_bytes(b"damaged")
    assert main(["activate", variant("third")]) == 0
    assert slot.with_name("model.unusable.npz").read_bytes() == b"damaged"
    assert Model.load(slot.with_name("model.previous.npz")).classes[-1] == "first"
    slot.write_bytes(b"again")
    assert main(["activate", variant("third")]) == 0
    assert slot.with_name("model.unusable.npz").read_bytes() == b"damaged"
    assert slot.with_name("model.unusable-2.npz").read_bytes() == b"again"


@pytest.mark.parametrize("back", [False, True])
def test_a_kill_at_any_instant_loses_no_model(slot, variant, monkeypatch, tmp_path, back):
    for name in ("first", "second"):
        main(["activate", variant(name)])
    argument, new = ("--previous", "first") if back else (variant("third"), "third")
    instants, replace = [], Path.replace

    def replace_and_copy_the_folder(path, target):
        result = replace(path, target)
        instants.append(shutil.copytree(slot.parent, tmp_path / str(len(instants))))
        return result

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_copy_the_folder)
        assert main(["activate", argument]) == 0
    assert len(instants) >= 3
    for instant in instants:
        running, *previous = (Model.load(p).classes[-1] for p in sorted(instant.glob("model*")))
        assert "second" in (running, *previous)
        shutil.rmtree(slot.parent)
        shutil.copytree(instant, slot.parent)
        assert main(["activate", "--previous"]) == 0
        pair = ("first", "second") if running == "second" else ("second", new)
        assert files(slot) == dict(zip(["model.npz", "model.previous.npz"], pair, strict=True))


def test_a_link_is_replaced_and_its_target_is_left_alone(slot, variant):
    slot.symlink_to(target := variant("first"))
    assert main(["activate", variant("second")]) == 0
    assert Model.load(target).classes[-1] == "first"
    assert files(slot) == {"model.npz": "second", "model.previous.npz": "first"}


def test_training_onto_the_daemons_own_file_still_keeps_the_previous(
    running, slot, variant, simulated_logs
):
    main(["activate", variant("first")])
    assert main(["train", str(simulated_logs[0].parent), "--activate", "-o", str(slot)]) == 0
    assert serving(running) == "toluene"
    assert files(slot) == {"model.npz": "toluene", "model.previous.npz": "first"}


def test_train_looks_for_the_daemon_before_it_reads_a_log(socket_path, capsys):
    assert main(["train", "no-such-folder", "--activate", "--socket", str(socket_path)]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "no daemon" in line


def test_a_daemon_with_no_model_path_says_what_to_add(socket_path, capsys):
    with scripted_nose(socket_path, model_path=None):
        assert main(["activate", "--previous", "--socket", str(socket_path)]) == 1
    assert "Add `model:" in capsys.readouterr().err
