import os
import subprocess
import sys

PROGRAM = "from enose.models import BayesFilter; print(BayesFilter([1, 1]).step([3, 1]).round(2))"


def run_with_cache(folder, prelude=""):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", prelude + PROGRAM],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "[0.75 0.25]\n"
    return done.stderr


def test_a_cache_that_a_power_cut_emptied_is_rebuilt(tmp_path):
    assert run_with_cache(tmp_path) == ""
    files = list(tmp_path.rglob("*.nb?"))
    assert files
    for file in files:
        file.write_bytes(b"")
    assert "cache is unusable" in run_with_cache(tmp_path)
    assert run_with_cache(tmp_path) == ""


def test_a_cache_that_can_be_neither_read_nor_written_is_done_without(tmp_path):
    run_with_cache(tmp_path)
    for file in list(tmp_path.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    assert run_with_cache(tmp_path).count("cache is unusable") == 2


def test_the_installers_kernels_are_copied_and_not_compiled_again(tmp_path):
    installed = tmp_path / "share" / "enose-kernels"
    run_with_cache(installed)
    assert run_with_cache(tmp_path / "own", f"import sys, numba; sys.prefix = '{tmp_path}'; ") == ""
    theirs, ours = (
        {file.name: file.stat().st_mtime for file in folder.rglob("*.nb?")}
        for folder in (installed, tmp_path / "own")
    )
    assert ours == theirs != {}


def test_fresh_and_cached_code_give_the_same_readings(model_path, simulated_logs, tmp_path):
    command = ["-m", "enose", "classify", simulated_logs[0], "--model", model_path, "--json"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, *command], env=environment) for _ in range(2)
    )
    same = fresh == cached  # outside the assertion, whose diff of long texts takes minutes
    assert fresh and same
