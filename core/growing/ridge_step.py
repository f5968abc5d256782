"""Fitting a ridge tree's node: its parent's formulas, plus a small and shrunken correction.

A correction is one Newton step on the loss that suits the link. The slopes are solved together.
The offsets follow column by column, which costs the same however many levels a column has.
"""

import math

import numpy as np

from core.growing.categories import FEW_LEVELS
from core.growing.lines import (
    FIRST_INPUT,
    RESPONSE,
    add_multiple,
    add_rows,
    centre,
    clear,
    pick_columns,
    solve,
)
from core.growing.ridge_job import (
    CHANGE,
    CORRECTED_SLOPES,
    CURVATURE,
    GRADIENT,
    TABLE_VARIANCE,
    WEIGHT,
    Job,
)
from core.growing.terms import OTHER_LEVELS, Terms
from core.kernels import any_bool, any_int, spliced, subroutine
from core.tree import EXP, GAP, SLOPE, SOFTMAX

# As shares of the recipe's penalty.
_INTERCEPT_PENALTY, _OFFSET_PENALTY = 0.1, 0.25
_ROOT_STEPS, _MOST_STEPS = 2, 12
_CLEAR_PROGRESS = 0.3
"""A node steps again while its loss falls to this share: a plain line then needs no splits."""
_NEGLIGIBLE_LOSS = 1e-3
"""A class with less than this share of the mean loss is left as it is."""


@spliced
def fit_node(
    job: Job, terms: Terms, node: int, parent: int, start: int, end: int
) -> tuple[float, float]:
    """Returns the node's weight and its squared error, which `job.losses` gives by output."""
    recipe, outputs = job.recipe, len(job.losses)
    weight = _inherit(job, terms, node, parent, start, end)
    loss = _refresh(job, start, end)
    # The more classes there are, the less their separate steps overlap.
    rate = recipe.rate * ((outputs - 1) / outputs if outputs > 2 else 1.0)
    for step in range(_MOST_STEPS):
        for output in range(outputs == 2, outputs):
            if job.losses[output] * outputs > _NEGLIGIBLE_LOSS * loss:
                _correct(job, terms, node, output, start, end, rate, any_bool(False))
        before, loss = loss, _refresh(job, start, end)
        if loss >= _CLEAR_PROGRESS * before and (node or step + 1 >= _ROOT_STEPS):
            break
    if recipe.max_terms >= 0:
        for output in range(outputs == 2, outputs):
            if _drop_weakest(job, terms, node, output, start, end):
                _refresh(job, start, end)
                _correct(job, terms, node, output, start, end, 1.0, any_bool(True))
                loss = _refresh(job, start, end)
    return weight, loss


@spliced
def _inherit(job: Job, terms: Terms, node: int, parent: int, start: int, end: int) -> float:
    """Copy the parent's formulas, and describe the node's inputs. Returns its weight."""
    rows, weights, total = job.layout.row[start:end], job.vectors[WEIGHT, start:end], 0.0
    for index in range(len(rows)):
        weights[index] = job.row_weights[rows[index]]
        total += weights[index]
    mean, variance, coefficient = terms.mean[node], terms.variance[node], terms.coefficient
    for output in range(len(job.losses)):
        terms.intercept[node, output] = terms.intercept[parent, output]
        for term in range(len(mean)):
            coefficient[node, output, term] = coefficient[parent, output, term]
    for feature in range(len(job.inputs)):
        first, last, values = terms.start[feature], terms.start[feature + 1], job.inputs[feature]
        sloped = first < last and terms.level[first] == SLOPE
        if sloped:
            low, high = job.input_bounds[feature, 0], job.input_bounds[feature, 1]
            centred = job.lines.columns[FIRST_INPUT + feature, start:end]
            middle, variance[first] = centre(values, rows, weights, low, high, centred)
            job.lines.variance[FIRST_INPUT + feature] = variance[first]
            shift = middle - terms.mean[parent, first] if middle == middle else 0.0
            mean[first] = middle if middle == middle else terms.mean[parent, first]
            if terms.level[last - 1] == GAP and node:
                # The slope's stand-in moves, but a missing input must give what it gave.
                for output in range(len(job.losses)):
                    coefficient[node, output, last - 1] -= coefficient[node, output, first] * shift
        if first + sloped < last:
            for index in range(len(rows)):
                value = values[rows[index]]
                term = last - 1 if value != value else first
                if value == value and not sloped:
                    term = job.level_term[job.level_start[feature] + int(value)]
                job.term_at[job.term_row[feature], start + index] = term
                mean[term] += weights[index] / total if term >= first + sloped else 0.0
            for term in range(first + sloped, last):
                variance[term] = max(mean[term] * (1 - mean[term]), 0.0)
    return total


@subroutine
def _refresh(job: Job, start: int, end: int) -> float:
    """Put the scores through the link, and measure the squared error."""
    scores, fitted, losses, total = job.scores, job.fitted, job.losses, 0.0
    for output in range(len(losses)):
        losses[output] = 0.0
    for position in range(start, end):
        row = np.uint32(job.layout.row[position])
        if job.recipe.link == SOFTMAX:
            most, summed = -math.inf, 0.0
            for output in range(len(losses)):
                most = max(most, scores[row, output])
            for output in range(len(losses)):
                fitted[row, output] = math.exp(scores[row, output] - most)
                summed += fitted[row, output]
            for output in range(len(losses)):
                fitted[row, output] /= summed
        elif job.recipe.link == EXP:
            fitted[row, 0] = math.exp(min(scores[row, 0], 50.0))
        else:
            fitted[row, 0] = scores[row, 0]
        for output in range(len(losses)):
            miss = fitted[row, output] - job.answers[row, output]
            loss = job.vectors[WEIGHT, position] * miss * miss
            losses[output] += loss
            total += loss
    return total


@subroutine
def differentiate(job: Job, output: int, start: int, end: int, slot: int) -> None:
    """Fill a slot's gradient and curvature, in units that make one penalty suit every link.

    Far from the answer the true curvature vanishes and Newton's step overshoots, so it is raised.
    """
    vectors, link = job.vectors, job.recipe.link
    for position in range(start, end):
        row = np.uint32(job.layout.row[position])
        fitted, answer = job.fitted[row, output], job.answers[row, output]
        gradient, curvature = answer - fitted, 1.0
        if link == EXP:
            curvature = (answer + fitted) / 2 + 1e-9
        elif link == SOFTMAX:
            curvature = max(4 * fitted * (1 - fitted), abs(gradient)) + 1e-6
            gradient *= 4
        vectors[GRADIENT + 2 * slot, position] = vectors[WEIGHT, position] * gradient
        vectors[CURVATURE + 2 * slot, position] = vectors[WEIGHT, position] * curvature


@subroutine
def _correct(
    job: Job,
    terms: Terms,
    node: int,
    output: int,
    start: int,
    end: int,
    rate: float,
    add_no_terms: bool,
) -> None:
    differentiate(job, output, start, end, any_int(0))
    lines, gram, penalty = job.lines, job.lines.gram, job.recipe.penalty
    gradient, curvature, change = job.vectors[GRADIENT], job.vectors[CURVATURE], job.vectors[CHANGE]
    coefficient = terms.coefficient[node, output]
    for position in range(start, end):
        lines.columns[RESPONSE, position] = gradient[position] / curvature[position]
    size = pick_columns(lines, curvature, start, end, any_int(CORRECTED_SLOPES))
    clear(gram, size)
    add_rows(gram, size, lines.columns, lines.picked, curvature, start, end)
    gram[0, 0] += _INTERCEPT_PENALTY * penalty
    for place in range(1, size - 1):
        term = terms.start[lines.picked[place] - FIRST_INPUT]
        variance = terms.variance[node, term] + TABLE_VARIANCE * terms.variance[0, term]
        gram[place, place] += penalty * variance
        if add_no_terms and not coefficient[term]:
            gram[place, place] = math.inf
    solve(gram, size)
    constant, moved = gram[size - 1, 0], change[start:end]
    for index in range(len(moved)):
        moved[index] = constant
    for place in range(1, size - 1):
        column, slope = lines.picked[place], gram[size - 1, place]
        add_multiple(moved, slope, lines.columns[column, start:end])
        coefficient[terms.start[column - FIRST_INPUT]] += rate * slope
        constant -= slope * terms.mean[node, terms.start[column - FIRST_INPUT]]
    terms.intercept[node, output] += rate * constant
    _correct_offsets(job, terms, node, output, start, end, rate, add_no_terms)
    for position in range(start, end):
        job.scores[np.uint32(job.layout.row[position]), output] += rate * change[position]


@spliced
def _correct_offsets(
    job: Job,
    terms: Terms,
    node: int,
    output: int,
    start: int,
    end: int,
    rate: float,
    add_no_terms: bool,
) -> None:
    """Fit each column's offsets to what CHANGE leaves, and add them to it."""
    gradient, curvature, change = job.vectors[GRADIENT], job.vectors[CURVATURE], job.vectors[CHANGE]
    pull, firmness, noise = job.tallies[0], job.tallies[1], job.tallies[2]
    for feature in range(len(job.inputs)):
        first, last, term_at = (
            terms.start[feature],
            terms.start[feature + 1],
            job.term_at[job.term_row[feature]],
        )
        if first == last or terms.level[last - 1] == SLOPE:
            continue
        term = last - 1 if terms.level[first] == SLOPE else term_at[start]
        if terms.variance[node, term] < 1e-9:  # The node's rows are all alike in this.
            continue
        for term in range(first, last):
            pull[term], firmness[term], noise[term] = 0.0, _OFFSET_PENALTY * job.recipe.penalty, 0.0
        for position in range(start, end):
            term = np.uint32(term_at[position])
            rest = gradient[position] - curvature[position] * change[position]
            pull[term] += rest
            firmness[term] += curvature[position]
            noise[term] += rest * rest
        trust = 1.0
        if last - first > FEW_LEVELS:
            # James and Stein's factor: the share of the levels' differences that is not luck.
            seen, luck, present = 1e-300, 0.0, 1
            for term in range(first, last):
                seen += pull[term] ** 2 / firmness[term]
                luck += noise[term] / firmness[term]
                present += noise[term] > 0
            trust = max(1 - (1 + math.sqrt(2 / present)) * luck / seen, 0.0)
        for term in range(first, last):
            is_new = not terms.coefficient[node, output, term]
            is_offset = terms.level[term] != SLOPE and terms.level[term] != OTHER_LEVELS
            fixed = not is_offset or (add_no_terms and is_new)
            pull[term] *= 0.0 if fixed else trust / firmness[term]
            terms.coefficient[node, output, term] += rate * pull[term]
        for position in range(start, end):
            change[position] += pull[np.uint32(term_at[position])]


@spliced
def _drop_weakest(job: Job, terms: Terms, node: int, output: int, start: int, end: int) -> bool:
    """Fold all but the `max_terms` strongest terms into the intercept. Says if there were any."""
    coefficient, strength, dropped = terms.coefficient[node, output], job.tallies[0], job.tallies[1]
    count = 0
    for term in range(len(coefficient)):
        dropped[term] = coefficient[term]
        strength[term] = abs(dropped[term]) * math.sqrt(terms.variance[node, term])
        count += dropped[term] != 0
    if count <= job.recipe.max_terms:
        return False
    for _ in range(job.recipe.max_terms):
        best = 0
        for term in range(len(coefficient)):
            best = term if strength[term] > strength[best] * (1 + 1e-6) else best
        strength[best] = dropped[best] = 0.0
    for feature in range(len(job.inputs)):
        first, last = terms.start[feature], terms.start[feature + 1]
        slope, shift, has_offsets = 0.0, 0.0, first < last and terms.level[last - 1] != SLOPE
        for term in range(first, last):
            coefficient[term] -= dropped[term]
            terms.intercept[node, output] += dropped[term] * terms.mean[node, term]
            if terms.level[term] == SLOPE:
                slope, dropped[term] = dropped[term], 0.0
            shift += dropped[term] * terms.mean[node, term]
        for position in range(start, end):
            lost = slope * job.lines.columns[FIRST_INPUT + feature, position] if slope else 0.0
            lost += (
                dropped[job.term_at[job.term_row[feature], position]] - shift
                if has_offsets
                else 0.0
            )
            job.scores[job.layout.row[position], output] -= lost
    return True
