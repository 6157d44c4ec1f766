"""Steps that decide which values are alive, and which are stored."""

import numpy as np

import smelta as sm


def forget(p):
    if len(p.variables) > 1:
        del p.variables[p.random.randrange(len(p.variables) - 1)]


def forget_all_but_one(p):
    """With no other value to read it, the one can be written in place."""
    p.log.append("forget all but one")
    p.variables = [p.pick()]


def read(p):
    p.log.append("read")
    p.compare(p.pick())


def store(p):
    pairs = [p.pick() for _ in range(p.random.randint(1, 3))]
    p.log.append(f"eval {[host.shape for host, _ in pairs]}")
    sm.eval(*(array for _, array in pairs))


def disturb(p, pair):
    """Between writes, may store an array, or hold its present value in a form that later writes mustn't reach."""
    holders = {
        "a copy": lambda xp, x: x.copy(),
        "a formula": lambda xp, x: x * 2 + 1,
        "a part": lambda xp, x: x[::-2] + 1,
        "a sum": lambda xp, x: x.sum(0),
        "a roll": lambda xp, x: xp.roll(x, 1, 0),
        "a gather": lambda xp, x: x[xp.arange(3) % len(x)],
    }
    kind = p.random.random()
    if kind < 0.2:
        name = p.random.choice(list(holders))
        if held := p.evaluate(f"hold {name}", holders[name], pair):
            p.variables.insert(-1, held)
    elif kind < 0.3:
        p.log.append("eval")
        sm.eval(pair[1])
    elif kind < 0.33 and len(p.snapshots) < 2:
        p.log.append("snapshot")
        p.snapshots.append((pair[0].copy(), np.asarray(pair[1])))
