"""Libraries that were written for NumPy's arrays give the same answers for Smelta's."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.integrate
import scipy.optimize
import scipy.sparse
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

import smelta as sm
from support import require


def minimize(xp):
    def gradient(x):
        return 2 * (x - xp.arange(3)) + xp.sinh(x)

    def cost(x):
        return xp.sum((x - xp.arange(3)) ** 2 + xp.cosh(x))

    ways = [
        {},
        {"method": "Nelder-Mead"},
        {"method": "L-BFGS-B", "jac": gradient},
        {"method": "SLSQP", "jac": gradient},
    ]
    return [scipy.optimize.minimize(cost, xp.ones(3), **way).x for way in ways]


def curve_fit(xp):
    t = xp.linspace(0, 2, 20)
    return scipy.optimize.curve_fit(lambda t, a, b: a * xp.exp(-b * t), t, 3 * xp.exp(-1.5 * t), xp.ones(2))[0]


def fsolve(xp):
    return scipy.optimize.fsolve(lambda x: xp.array([x[0] * xp.cos(x[1]) - 4, x[1] * x[0] - x[1] - 5]), xp.ones(2))


def solve_ivp(xp):
    a, times = xp.array([[0, 1], [-1, -0.1]]), xp.linspace(0, 1, 4)
    return [
        scipy.integrate.solve_ivp(lambda t, y: a @ y + xp.sin(t), (0, 1), xp.ones(2), method, times).y
        for method in ("RK45", "Radau", "LSODA")
    ]


def sparse_products(xp):
    x, dense = xp.arange(3.0), xp.eye(3) + xp.eye(3, k=1)
    matrices = [kind(dense) for kind in (scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array)]
    return [product for a in matrices for product in (a @ x, x @ a, a.dot(x), (a @ dense)[0], np.ravel(a + dense)[:3])]


def drawn(plot, **options):
    canvas = FigureCanvasAgg(Figure((2, 2), 40))
    plot(canvas.figure.add_subplot(**options, xticks=[], yticks=[]))
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def plots(xp):
    t = xp.arange(-4, 5) / 4
    x, y = xp.meshgrid(t, t)
    return [
        drawn(lambda axes: axes.bar(t, t**2, t[5], yerr=abs(t) / 8)),
        drawn(lambda axes: axes.hist(t**2, xp.linspace(0, 1, 5), weights=t + 2)),
        drawn(lambda axes: (axes.hist(x[:, :3] + y[:, :3]), axes.boxplot(x[:, 3:6]))),
        drawn(lambda axes: axes.streamplot(x, y, -y, x, 0.2, color=x * y, linewidth=x + 2)),
        drawn(lambda axes: axes.plot_surface(x, y, x * y, cmap="gray"), projection="3d"),
        drawn(lambda axes: (axes.plot(t, t * 2), axes.scatter(t, t, c=t), axes.imshow(x), axes.contour(x, y, x * y))),
    ]


def frames(xp):
    x = xp.arange(4.0)
    frame = pd.DataFrame({"x": x, "y": x * x}, index=list("abcd"))
    frame["z"], frame["big"] = xp.sqrt(frame["y"]), x > 1
    frame.loc[x < 1, "y"] = -1
    chosen = [frame[x > 1], frame.loc[x > 1], frame.iloc[xp.array([3, 0])]]
    return np.concatenate([part.to_numpy(float).ravel() for part in (*chosen, frame["x"][x < 2], x + frame["y"])])


def labelled(xp):
    x = xr.DataArray(xp.arange(12.0).reshape(3, 4) ** 2, {"b": [0.0, 1, 3, 4]}, ("a", "b"))
    weights = xr.DataArray(xp.arange(4.0), dims="b")
    results = [x.rolling(b=2).mean(), x.rolling(b=3, center=True).max(), x.weighted(weights).mean("b")]
    return [np.asarray(result.data).ravel()[:3] for result in (*results, x.differentiate("b"), x.std("a"))]


def pictures(xp):
    x = xp.arange(24).reshape(2, 4, 3)
    pixels = [x.astype(xp.uint8), x.astype(xp.uint8)[::-1, :, 0].T, x[0] > 4, x[1].astype(xp.float32)]
    return [np.asarray(Image.fromarray(each)).ravel()[:8] for each in pixels]


def estimators(xp):
    xp.random.seed(3)
    train, _ = train_test_split(xp.arange(20.0).reshape(10, 2) ** 2)
    return [*scale(xp.array(train))[0], KMeans(2, random_state=0).fit(xp.array(train)).inertia_]


def text(xp):
    return json.loads(json.dumps((xp.arange(4).reshape(2, 2) / 2).tolist()))


@pytest.mark.parametrize(
    "program",
    [minimize, curve_fit, fsolve, solve_ivp, sparse_products, plots, frames, labelled, pictures, estimators, text],
)
def test_a_program_gives_numpys_answers(device, program):
    if device != "cpu" and not device.is_gpu:
        pytest.skip("OpenCL for a CPU is slow to read each step's result")
    require(device, "float64")
    with device:
        found = program(sm)
    np.testing.assert_allclose(np.array(found, float), np.array(program(np), float), 1e-5, 1e-6)
