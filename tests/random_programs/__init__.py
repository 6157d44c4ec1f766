"""Seeded random programs, run step by step on NumPy and on Smelta.

They keep wrapping integers, and use floats only where those are exact or correctly rounded, so any order of evaluation
gives the same bits.
"""

import os
import sys

import numpy as np

import smelta as sm
from support import device_info

from . import formulas, gathers, joins, lifetimes, masks, updates, views
from .program import Program

# Each step, and how often it is taken.
BASICS = {
    formulas.unary: 3,
    formulas.binary: 6,
    formulas.reduce: 3,
    formulas.broadcast_back: 2,
    views.view: 6,
    views.broadcast: 1,
}
LIFETIMES = {lifetimes.forget: 4, lifetimes.forget_all_but_one: 0.5, lifetimes.read: 0.5, lifetimes.store: 1}
LIFETIMES |= {Program.fresh: 0.5}
FORMULAS = {
    formulas.outer: 1,
    formulas.through_floats: 2,
    formulas.small_product: 1,
    formulas.through_parts: 0.5,
    formulas.primitive: 3,
    formulas.product: 1,
    views.any_view: 3,
    views.element: 1.5,
    views.index_by_result: 1.5,
    updates.assign: 2,
    updates.augment: 3,
    updates.scatter: 1,
}
LOADS = {
    joins.join: 3,
    joins.stack: 2,
    joins.roll: 2,
    joins.periodic_stencil: 1,
    joins.pad: 3,
    joins.padded_stencil: 1.5,
    joins.tile: 1,
    joins.diff: 1,
    joins.triangle: 0.5,
    joins.window_view: 1,
    joins.window_filter: 3,
    joins.as_many_windows_as_elements: 0.2,
    gathers.take: 4,
    gathers.index_several_axes: 2,
    gathers.take_along_axis: 1.5,
    gathers.changed_indices: 0.5,
    gathers.repeat: 1,
    gathers.search: 1.5,
    gathers.reduceat: 1.5,
    masks.masked_read: 2,
}
WRITES = {
    updates.overlapping_writes: 5,
    updates.disjoint_writes: 3,
    updates.write_through_view: 3,
    updates.time_steps: 2,
    updates.sweep: 1,
    gathers.write_at_indices: 1,
    masks.masked_write: 4,
}
# OpenCL for a CPU takes seconds to build the kernels of each of these, so it gets them only on request.
PRIMITIVES = {formulas.primitive, formulas.product, updates.scatter, gathers.write_at_indices, gathers.search}
PRIMITIVES |= {gathers.reduceat, masks.masked_read, masks.masked_write}


def scaled(steps, factor):
    return {step: weight * factor for step, weight in steps.items()}


def allowed(p, steps):
    return {step: weight for step, weight in steps.items() if p.has_primitives or step not in PRIMITIVES}


def nest(p):
    """Takes each of a few steps on the result of the last. Only the final one is kept, so all of them can fuse."""
    kept, steps = list(p.variables), allowed(p, BASICS | LOADS)
    p.variables.append(p.pick())
    p.is_nesting = True
    for step in p.random.choices(list(steps), list(steps.values()), k=p.random.randint(2, 5)):
        step(p)
        p.variables = [*kept, p.variables[-1]]
    p.is_nesting = False


# The seeds take turns among these.
MIXES = [
    BASICS | LIFETIMES | FORMULAS | scaled(LOADS | WRITES, 0.15),
    scaled(BASICS | LOADS, 0.5) | LIFETIMES | scaled(FORMULAS | WRITES, 0.1) | {nest: 8},
    scaled(BASICS, 0.4) | LIFETIMES | scaled(FORMULAS | LOADS, 0.15) | WRITES,
]


def run_programs(device, seeds):
    has_primitives = device == "cpu" or device_info(device)["is_gpu"] or "SMELTA_TEST_PROGRAMS" in os.environ
    for seed in seeds:
        program = Program(seed, device, has_primitives)
        try:
            with sm.Device(device), np.errstate(all="ignore"):
                program.run(allowed(program, MIXES[seed % len(MIXES)]))
        except BaseException:
            print(*program.log, f"the program with seed {seed} failed", sep="\n", file=sys.stderr)
            raise
