"""The tuner, and the profiles that a tuned file gives."""

import json

import pytest

import smelta as sm
from support import device_info, start_python


@pytest.fixture
def gpu(device):
    if device == "cpu":
        pytest.skip("the cpu has no profiles")
    return device


def run(code, device, folder, **variables):
    """What a fresh interpreter prints and logs, with its cache in `folder`."""
    process = start_python(code, SMELTA_DEVICE=device, SMELTA_CACHE_DIR=folder, **variables)
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output, errors


def tune_by_hand(device, folder, **families):
    profiles = [{"family": family, "parameters": parameters} for family, parameters in families.items()]
    table = {"device": device_info(device)["name"], "profiles": profiles}
    (folder / "tuned.json").write_text(json.dumps({"format": 1, "tables": [table]}))


def test_the_cpu_has_nothing_to_tune(capsys):
    report = sm.tune("cpu", families="sort", dtypes=sm.float32)
    assert (report.device, report.outcomes, report.file) == ("cpu", (), None)
    assert capsys.readouterr().out == f"{report}\n"
    assert "nothing to tune" in str(report)
    assert json.loads(report.to_json())["outcomes"] == []


@pytest.mark.parametrize(
    "options, error, words",
    [
        ({"budget": 0}, ValueError, "above zero"),
        ({"budget": float("nan")}, ValueError, "above zero"),
        ({"budget": "2m"}, TypeError, "str"),
        ({"families": ["sort", "gemm"]}, ValueError, "matrix_product"),
        ({"families": []}, ValueError, "at least one family"),
        ({"dtypes": ["U3"]}, TypeError, "no data type"),
    ],
)
def test_bad_options_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        sm.tune("cpu", **options)


def test_ctrl_c_keeps_what_was_found_and_this_process_uses_it(gpu, tmp_path):
    code = """
        import _thread, os, threading, time

        def interrupt_once_saved():
            while not os.path.exists(os.path.join(os.environ["SMELTA_CACHE_DIR"], "tuned.json")):
                time.sleep(0.01)
            _thread.interrupt_main()

        x = sm.asarray(np.ones(1 << 20, "int32"))
        sm.eval(x + x)
        before = sm.stats()
        threading.Thread(target=interrupt_once_saved, daemon=True).start()
        try:
            sm.tune(budget=3600, families=["elementwise"], dtypes="int32")
        except KeyboardInterrupt:
            assert sm.stats() == before
            print("interrupted", np.all(np.asarray(x + x) == 2))
    """
    output, log = run(code, gpu, tmp_path, SMELTA_LOG="profiles", SMELTA_MEMORY_LIMIT="256M")
    assert "elementwise int32 flat large" in output and "It was interrupted" in output
    assert output.endswith("interrupted True\n")
    sources = [line.split(", from ")[1] for line in log.splitlines() if "flat large: adjacent_bytes" in line]
    assert sources[0] != "the tuned file" and sources[-1] == "the tuned file"


def test_a_damaged_file_is_one_warning_and_a_variable_passes_it_over(gpu, tmp_path):
    (tmp_path / "tuned.json").write_text('{"format": 1, "tabl')
    code = "print((sm.arange(10_000) + 1).tolist()[:3])"
    output, errors = run(code, gpu, tmp_path)
    assert output == "[1, 2, 3]\n"
    assert errors.count("warning") == 1 and f"{tmp_path / 'tuned.json'} is damaged" in errors
    _, log = run(code, gpu, tmp_path, SMELTA_PROFILES="heuristic", SMELTA_LOG="profiles")
    assert "warning" not in log and "from the heuristic" in log


def test_unusual_profiles_fit_every_shape_with_their_key(gpu, tmp_path):
    tiles = {"rows": 32, "columns": 8, "depth": 32, "item_rows": 2, "item_columns": 8}
    tune_by_hand(
        gpu,
        tmp_path,
        elementwise={"group_size": 8, "adjacent_bytes": 64, "lanes": 8},
        reduction={"group_size": 16, "adjacent_bytes": 32, "unroll": 1, "side_by_side": 2, "items_per_unit": 64},
        matrix_product={**tiles, "buffers": 1, "resident_groups": 1, "matrix_units": False},
        scan={"group_size": 16, "items": 3, "groups_per_unit": 2},
        sort={"group_size": 32, "items": 2, "groups_per_unit": 0},
        scatter={"group_size": 4, "items": 2, "kib_per_unit": 1, "max_ranges": 1},
    )
    code = """
        ones = lambda *shape: sm.asarray(np.ones(shape, "float32"))
        for columns in (8, 7):
            assert np.all(np.asarray(ones(512, 128) @ ones(128, columns)) == 128)
        x = np.random.default_rng(0).integers(-99, 99, (37, 264)).astype("float32")
        for compute in (
            lambda xp, x: x[:, :-3] * 2,
            lambda xp, x: x[2:, :-4] + x[:-2, 4:],
            lambda xp, x: x.sum(axis=0),
            lambda xp, x: x[:, :-1].sum(axis=1),
            lambda xp, x: x - x.max(axis=1, keepdims=True),
            lambda xp, x: xp.cumulative_sum(x, axis=0),
            lambda xp, x: xp.cumulative_sum(x, axis=1),
            lambda xp, x: xp.sort(x),
            lambda xp, x: xp.bincount(abs(x.ravel()).astype("int32"), x.ravel()),
        ):
            np.testing.assert_array_equal(compute(sm, sm.asarray(x)), compute(np, x))
    """
    _, log = run(code, gpu, tmp_path, SMELTA_LOG="profiles", SMELTA_VENDOR_LIBS=0)
    tuned = {line.split(f"{gpu}: ")[1].split()[0] for line in log.splitlines() if line.endswith("from the tuned file")}
    assert tuned == {"elementwise", "reduction", "matrix_product", "scan", "sort", "scatter"}
    assert "warning" not in log
