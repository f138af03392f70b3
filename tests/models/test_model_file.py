import io
import zipfile

import numpy as np
import pytest

from enose.core.errors import UserError
from enose.models import Model, Nose


def rewritten(model_path, folder, **changes):
    with np.load(model_path) as arrays:
        np.savez(folder / "model.npz", **{**arrays, **changes})
    return folder / "model.npz"


def test_a_loaded_model_gives_the_same_readings(model, model_path, sessions):
    loaded, frames = Model.load(str(model_path)), (sessions[0].time_s, sessions[0].values)
    assert loaded.digest == model.digest
    assert Nose(loaded).readings(*frames) == Nose(model).readings(*frames)


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_file_is_refused(model_path, tmp_path, share):
    whole = model_path.read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(UserError, match=r"cut\.npz is damaged"):
        Model.load(tmp_path / "cut.npz")


def test_a_flipped_bit_is_refused(model_path, tmp_path):
    damaged = bytearray(model_path.read_bytes())
    weights = Model.load(model_path).weights.classifier.first_layer.tobytes()
    damaged[damaged.index(weights) + len(weights) // 2] ^= 1
    (tmp_path / "model.npz").write_bytes(damaged)
    with pytest.raises(UserError, match="damaged"):
        Model.load(tmp_path / "model.npz")


def test_another_programs_archive_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", weights=np.ones(3))
    with pytest.raises(UserError, match="not an enose model"):
        Model.load(tmp_path / "other.npz")


def test_a_newer_format_asks_for_an_upgrade(model_path, tmp_path):
    with pytest.raises(UserError, match=r"format 3.*Upgrade"):
        Model.load(rewritten(model_path, tmp_path, enose_format=3))


@pytest.mark.parametrize(
    "change",
    [
        {"facts": np.array([{}], object)},
        {"first_layer": np.ones((3, 3), "f4")},
        {"sharpness": np.nan},
        {"source": np.arange(1000, 1022)},
    ],
)
def test_pickles_and_arrays_that_do_not_fit_are_refused(model_path, tmp_path, change):
    with pytest.raises(UserError, match="damaged"):
        Model.load(rewritten(model_path, tmp_path, **change))


def test_an_array_that_claims_to_be_huge_is_refused(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("first_layer.npy", header.getvalue())
    with pytest.raises(UserError, match="damaged"):
        Model.load(tmp_path / "huge.npz")


def test_a_save_that_fails_leaves_the_old_file_and_no_draft(model, tmp_path, monkeypatch):
    def run_out_of_space(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez", run_out_of_space)
    with pytest.raises(OSError, match="space"):
        model.save(tmp_path / "model.npz")
    assert [(f.name, f.read_bytes()) for f in tmp_path.iterdir()] == [("model.npz", b"old")]
