"""What each rank of test_boost_ranks.py runs: `on_ranks.py FUNCTION ARGUMENT...`. The oracle is one machine's model."""

import os
import signal
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from mpi4py import MPI

import smelta as sm
from smelta import boost

COMM = MPI.COMM_WORLD
RANK, SIZE = COMM.rank, COMM.size
LAST = RANK == SIZE - 1
ROWS = 3000
USUAL = {"verbosity": -1, "num_leaves": 12, "num_threads": 1, "device_type": "cpu", "bin_construct_sample_cnt": 900}


def table(rows=ROWS, seed=0):
    """Columns with missing values, categories and mostly zeros. The first rises, so that ranks have unlike rows."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 6))
    x[:, 0].sort()
    x[rng.random(rows) < 0.2, 1] = np.nan
    x[:, 2] = rng.integers(0, 12, rows)
    x[:, 3:5] *= rng.random((rows, 2)) < 0.1
    return x, 2 * x[:, 0] + np.nan_to_num(x[:, 1]) * x[:, 5] + (x[:, 2] % 3 == 1) + 2 * x[:, 3] + rng.random(rows)


X, Y = table()
OTHER_X, OTHER_Y = table(500, 1)
GRADES, OTHER_GRADES = (np.digitize(y, [-1, 1, 3]) for y in (Y, OTHER_Y))
# Where the ranks' rows end, as shares of all. In the last two, some rank has none.
DIVISIONS = {1: [[]], 2: [[0.34], [0.0], [1.0]], 3: [[0.1, 0.78], [0.02, 0.02], [0.0, 0.0]]}[SIZE]


def own(values, division):
    ends = [0, *(round(share * len(values)) for share in division), len(values)]
    return values[ends[RANK] : ends[RANK + 1]]


def outcome(params, x, fields, valid, comm, rounds=8, **options):
    data, history = boost.Dataset(x, **fields, categorical_feature=[2]), {}
    sets = [data, *(data.create_valid(each, **its) for each, its in valid)]
    callbacks = [boost.record_evaluation(history), *options.pop("callbacks", [])]
    model = boost.train({**USUAL, **params}, data, rounds, sets, callbacks=callbacks, comm=comm, **options)
    return model.model_to_string(), model.best_iteration, history


def check(params, fields, valid_fields=None, x=X, form=np.asarray, divisions=DIVISIONS, **options):
    valid = [(OTHER_X, valid_fields)] if valid_fields else []
    expected = outcome({**params, "device_type": "cpu"}, x, fields, valid, None, **options)
    assert expected[0].count("Tree=") > 1
    for division, other in zip(divisions, reversed(divisions), strict=True):
        part = {name: own(values, division) for name, values in fields.items()}
        parts = [(own(each, other), {name: own(values, other) for name, values in its.items()}) for each, its in valid]
        found = outcome(params, form(own(x, division)), part, parts, COMM, **options)
        assert found == expected, (params, division)
    return expected


def squares(scores, data):
    return scores - data.get_label(), np.ones(len(scores))


def same_trees():
    weight = np.where(X[:, 0] < -1.3, 0, np.where(X[:, 0] > 0.8, 1, np.random.default_rng(2).random(ROWS) * 3))
    for params in [
        {"metric": "l2,l1,r2,huber,quantile,mape"},
        {"objective": "huber", "bagging_freq": 2, "bagging_fraction": 0.6, "feature_fraction": 0.7},
        {"data_sample_strategy": "goss", "learning_rate": 0.5, "feature_fraction_bynode": 0.6},
        {"monotone_constraints": [1, 0, 0, 0, 0, 0], "max_depth": 4, "num_threads": 1 + RANK, "max_bin": 400},
        {"objective": squares, "metric": "rmse", "min_data_in_leaf": 0, "num_leaves": 150},
    ]:
        check(params, {"label": Y, "weight": weight}, {"label": OTHER_Y})
    check({"objective": "tweedie"}, {"label": np.maximum(Y, 0)}, {"label": np.maximum(OTHER_Y, 0)})
    binary = {"objective": "binary", "metric": "auc,average_precision,binary_logloss", "is_unbalance": True}
    check({**binary, "bagging_freq": 1, "neg_bagging_fraction": 0.3}, {"label": Y > 3}, {"label": OTHER_Y > 3})
    for objective in ("multiclass", "multiclassova"):
        params = {"objective": objective, "num_class": 4, "metric": "multi_logloss,auc_mu"}
        check(params, {"label": GRADES, "weight": weight}, {"label": OTHER_GRADES}, rounds=3)
    check({}, {"label": Y, "init_score": X[:, 5]})

    check({}, {"label": Y}, form=scipy.sparse.csr_matrix if LAST else np.asfortranarray)
    check({}, {"label": Y}, x=X.astype("f"), form=lambda part: part.astype("d" if LAST else "f"))
    check({}, {"label": Y}, init_model=boost.train(USUAL, boost.Dataset(X, Y), 2))
    check({}, {"label": Y}, callbacks=[boost.reset_parameter(learning_rate=lambda nth: 0.5 / (1 + nth))])
    stopping = {"early_stopping_round": 2, "learning_rate": 0.9, "num_leaves": 60}
    assert 1 < check(stopping, {"label": Y}, {"label": OTHER_Y}, rounds=50)[1] < 40

    # GOSS ranks parts of 2¹⁷ rows, and here some have one owner while others have several.
    x, y = table(280_000)
    goss = {"data_sample_strategy": "goss", "learning_rate": 1}
    check(goss, {"label": y}, x=x[:, :3], divisions=DIVISIONS[:1], rounds=3)

    for objective in ("lambdarank", "rank_xendcg"):
        params, sizes = {"objective": objective, "metric": "ndcg,map"}, np.full(ROWS // 10, 10)
        order = np.random.default_rng(3).permutation(ROWS)
        check(params, {"label": GRADES[order], "group": sizes}, x=X[order], rounds=3)
    frames()


def frames():
    words = np.array(["tiny", "low", "mid", "high"], object)[GRADES]
    frame = pd.DataFrame(
        {"x": X[:, 5], "word": np.where(X[:, 0] < -1, None, words), "code": X[:, 0].round().astype(int)}
    )

    def model(part, y, comm):
        data = boost.Dataset(part.astype({"code": "category"}), y)
        # Only one rank asks for results, as when only one logs them.
        callbacks = [boost.record_evaluation({})] if LAST else []
        return boost.train(USUAL, data, 4, [data], callbacks=callbacks, comm=comm).model_to_string()

    for division in DIVISIONS:
        assert model(own(frame, division), own(Y, division), COMM) == model(frame, Y, None)

    # Alone, the first rank's words would pass for missing numbers.
    countries = frame.assign(word=np.where(np.arange(ROWS) < ROWS * 0.4, "NA", words))
    assert model(own(countries, DIVISIONS[0]), own(Y, DIVISIONS[0]), COMM) == model(countries, Y, None)

    # Each rank has only some of the intervals, and only the first has a cell that shows the decimal mark.
    prices = np.where(np.arange(ROWS) == 0, "0,5", np.char.mod("1,%03d", np.arange(ROWS) % 1000))
    banded = frame.assign(word=prices, code=[pd.Interval(5 * (row // 90), 5 * (row // 90) + 5) for row in range(ROWS)])
    assert model(own(banded, DIVISIONS[0]), own(Y, DIVISIONS[0]), COMM) == model(banded, Y, None)

    def with_validation(part, y, comm):
        data = boost.Dataset(part, y)
        booster = boost.train(USUAL, data, 1, [data.create_valid(part, y)], comm=comm)
        return booster.model_to_string(), booster.best_score

    for whole, nothing in [(X, []), (frame, pd.DataFrame()), (frame, np.empty((0, 3)))]:
        assert with_validation(*((whole, Y) if LAST else (nothing, [])), COMM) == with_validation(whole, Y, None)


def on_devices(device):
    """The last rank keeps to the CPU."""
    device = "cpu" if LAST else device
    params = {"device_type": device, "objective": "binary", "bagging_freq": 1, "bagging_fraction": 0.8}
    start = sm.stats(device).launches
    check(
        params, {"label": Y > 1}, {"label": OTHER_Y > 1}, x=X.astype("f"), form=lambda x: sm.asarray(x, device=device)
    )
    assert LAST or sm.stats(device).launches > start + 50


def refused(message, params=(), x=None, rounds=3, **options):
    """All ranks must raise the same, and be able to go on."""
    fields = {"label": own(Y, DIVISIONS[0]), **options.pop("fields", {})}
    with pytest.raises(boost.LightGBMError, match=message) as caught:
        data = boost.Dataset(own(X, DIVISIONS[0]) if x is None else x, **fields)
        boost.train({**USUAL, **dict(params)}, data, rounds, [data], comm=COMM, **options)
    assert set(COMM.allgather(str(caught.value))) == {str(caught.value)}


def errors():
    x, y, last = own(X, DIVISIONS[0]), own(Y, DIVISIONS[0]), f"rank {SIZE - 1}"
    refused(f"disagree on num_leaves: rank 0 has 12, and {last} has 13", {"num_leaves": 12 + LAST})
    refused("disagree on max_bin", {"max_bin": 100 + LAST})
    refused("disagree on num_iterations", rounds=3 + LAST)
    refused(f"disagree on the number of columns: rank 0 has 6, and {last} has 5", x=x[:, : 6 - LAST])
    refused("disagree on the columns' names", fields={"feature_name": list("abcdez" if LAST else "abcdef")})
    refused("disagree on weights", fields={"weight": np.ones(len(y)) if LAST else None})
    refused("disagree on the model to continue", init_model=boost.train(USUAL, boost.Dataset(X, Y), 1 + LAST))
    refused(f"on {last}: the label of row 0 is NaN", fields={"label": y * (np.nan if LAST else 1)})
    refused(f"on {last}: TypeError: .*real numbers", x=x.astype(str) if LAST else x)
    refused(f"on {last}: .*must be 0 or 1", {"objective": "binary"}, fields={"label": (y > 0) * (1 + LAST)})
    refused(f"on {last}: num_leaves must be", {"num_leaves": 1 if LAST else 5})
    refused(f"on {last}: device_type", {"device_type": "cuda:99" if LAST else "cpu"})
    refused("^boost: every weight is zero", fields={"weight": np.zeros(len(y))})
    refused("^boost: the data has no rows", x=x[:0], fields={"label": y[:0]})
    refused("objective=quantile can't train on several ranks", {"objective": "quantile"})
    refused("too wide a range", {"boost_from_average": False}, fields={"label": own(Y, DIVISIONS[0]) * 1e20**LAST})
    refused("feval=squares can't be used with comm", feval=squares)
    refused("can't be a path", x="rows.csv")
    refused("'code': .seven. isn't a", x=pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "code": "7" if LAST else "seven"}))
    refused("disagree on the columns' names", x=pd.DataFrame(x) if LAST else x)

    def in_round_two(error):
        def callback(env):
            if LAST and env.iteration == 1:
                raise error

        return [callback]

    refused(f"on {last}: OSError: disk full", callbacks=in_round_two(OSError("disk full")))
    stop = boost.EarlyStopException(0, [])
    refused(f"must make the same calls.* {last} is ending its training", callbacks=in_round_two(stop))
    endless = lambda scores, data: (scores * 0 + (np.inf if LAST else 1), np.ones(len(scores)))  # noqa: E731
    refused(f"on {last}: the gradient of row 0 is inf", {"objective": endless})

    with pytest.raises(boost.LightGBMError, match="disagree on the bins, which they must find together"):
        boost.train(USUAL, boost.Dataset(x, y, params=USUAL).construct(), 1, comm=COMM)
    data = boost.Dataset(x, y)
    assert len({boost.train(USUAL, data, 2, comm=COMM).model_to_string() for _ in range(2)}) == 1
    # Afterwards, one rank may use its dataset with no word to the others.
    data = boost.Dataset(x, y, free_raw_data=False)
    boost.train(USUAL, data, 1, comm=COMM)
    assert not LAST or data.set_categorical_feature([2]).num_data() == len(x)


def with_snapshots(folder, fate):
    """The run is killed, or resumes. Each rank has a folder of its own, as it might on its own machine."""
    params = {"bagging_freq": 3, "bagging_fraction": 0.5, "feature_fraction": 0.8, "early_stopping_round": 4}
    schedule = boost.reset_parameter(learning_rate=lambda nth: 0.9 - nth / 100)
    expected = outcome(params, X, {"label": Y}, [(OTHER_X, {"label": OTHER_Y})], None, 60, callbacks=[schedule])
    os.makedirs(folder := os.path.join(folder, str(RANK)), exist_ok=True)
    params.update(snapshot_freq=2, resume=True, output_model=os.path.join(folder, "model.txt"))
    # By then it is waiting to stop early, which the resumed run must remember.
    fatal = expected[1] + 2
    updates, update = [], boost.Booster.update
    boost.Booster.update = lambda *arguments, **options: updates.append(1) or update(*arguments, **options)

    def die(env):
        if fate == "killed" and LAST and env.iteration == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    valid = [(own(OTHER_X, DIVISIONS[0]), {"label": own(OTHER_Y, DIVISIONS[0])})]
    x, fields = own(X, DIVISIONS[0]), {"label": own(Y, DIVISIONS[0])}
    assert outcome(params, x, fields, valid, COMM, 60, callbacks=[schedule, die]) == expected
    assert 1 <= len(updates) <= 3 < expected[1]


if __name__ == "__main__":
    warnings.simplefilter("error")
    for call in sys.argv[1:]:
        name, *arguments = call.split(",")
        globals()[name](*arguments)
    COMM.Barrier()
    if LAST:
        print("done")
