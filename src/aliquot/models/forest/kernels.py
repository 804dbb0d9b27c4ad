"""The compiled loops that grow trees and send rows down them.

No node sorts. Each column is ranked once; a node sets one bit at the rank of each of its rows and reads the
bits back in order. A bootstrap is a whole-number weight per row, so all sums are exact, and the order of
tied rows cannot change a tree. Indexes are unsigned, which spares numba's test for negative ones.
The tuples of arrays that these functions take are described in `growth`. `numbers` is None for classes, and
numba then compiles a version without its branches.
"""

from typing import Any

import numpy as np
from numba import boolean, int64, njit
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
u64: Any = np.uint64
ZERO, ONE, TWO, SIX, LOW_SIX = u64(0), u64(1), u64(2), u64(6), u64(63)
STEP = u64(0x9E3779B97F4A7C15)
GAIN_UNITS, PLACE_BITS = 2.0**24, 27  # of 64 rows, gains are at most 2^10, and two differ by 2^-20 or more

# Callers allocate everything, so numba's reference counts, a large cost in small nodes, can be off.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel = njit(cache=True, nogil=True, **_OPTIONS)
_INLINED: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
helper = njit(**_INLINED)


def _count_trailing_zeros(_typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, True))

    return word(word), emit


def _count_leading_zeros(_typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], context.get_constant(boolean, True))

    return word(word), emit


def _count_set_bits(_typing: Any, word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return int64(word), emit


_lowest_bit: Any = intrinsic(_count_trailing_zeros)
_highest_zeros: Any = intrinsic(_count_leading_zeros)
_set_bits: Any = intrinsic(_count_set_bits)


@helper
def _scramble(state: Any) -> Any:
    """SplitMix64's output for a state that advances by STEP."""
    state = (state ^ (state >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> u64(27))) * u64(0x94D049BB133111EB)
    return state ^ (state >> u64(31))


@helper
def _below(state: Any, limit: Any) -> Any:
    return ((_scramble(state) >> u64(32)) * u64(limit)) >> u64(32)


@helper
def _bootstrap(state: Any, chances: Array, weight: Array, rows: Array) -> Any:
    """Count each row's draws in `weight`, and list the drawn ones in `rows`."""
    n = u64(len(weight))
    for row in range(n):
        weight[row] = 0
    for _ in range(n):
        state += STEP
        row = _below(state, n)
        if len(chances):
            point, row, high = (_scramble(state) >> u64(11)) * 2.0**-53, ZERO, n - ONE
            while row < high:
                middle = (row + high) >> ONE
                row, high = (middle + ONE, high) if chances[middle] <= point else (row, middle)
        weight[row] += 1
    drawn = ZERO
    for row in range(n):
        rows[drawn] = row
        drawn += u64(weight[row] > 0)
    return state, drawn


@helper
def _bootstrap_patients(state: Any, chances: Array, numbers: Any, weight: Array, rows: Array) -> Any:
    state, _ = _bootstrap(state, chances, numbers.draws, rows)
    drawn = ZERO
    for row in range(u64(len(weight))):
        weight[row] = numbers.draws[numbers.patients[row]]
        rows[drawn] = row
        drawn += u64(weight[row] > 0)
    return state, drawn


@helper
def _arrange(rank: Array, rows: Array, bits: Array, ranks: Array) -> None:
    """Write the ranks of a node's rows into `ranks`, ascending. `bits` is all zero before and after."""
    size, words, found = u64(len(rows)), (u64(len(rank) - 1) >> SIX) + ONE, ZERO
    if words == ONE:
        word = ZERO
        for at in range(size):
            word |= ONE << u64(rank[rows[at]])
        while word:
            ranks[found] = _lowest_bit(word)
            found += ONE
            word &= word - ONE
        return
    for at in range(size):
        bits[u64(rank[rows[at]]) >> SIX] |= ONE << (u64(rank[rows[at]]) & LOW_SIX)
    # After the words of ranks come words that mark which of those to read, so small nodes stay cheap.
    for at in range(size if size < words else words):
        index = u64(rank[rows[at]]) >> SIX if size < words else at
        bits[words + (index >> SIX)] |= ONE << (index & LOW_SIX)
    for block in range((words >> SIX) + ONE):
        marked, bits[words + block] = bits[words + block], ZERO
        while marked:
            index = (block << SIX) + _lowest_bit(marked)
            marked &= marked - ONE
            word, bits[index] = bits[index], ZERO
            while word:
                ranks[found] = (index << SIX) + _lowest_bit(word)
                found += ONE
                word &= word - ONE


@helper
def _can_cut(values: Array, ranks: Array, at: Any, size: Any, least: Any) -> Any:
    """`least` are the fewest rows on the left and on the right."""
    return (values[ranks[at]] < values[ranks[at + ONE]]) & (at + ONE >= least[0]) & (at + least[1] < size)


@helper
def _rows_holding(order: Array, ranks: Array, numbers: Any, patients: Any) -> Any:
    """How many of these rows it takes to hold so many patients; more than all, if there are fewer."""
    found, taken = ZERO, ZERO
    while found < patients and taken < u64(len(ranks)):
        patient = numbers.patients[order[ranks[taken]]]
        found += u64(not numbers.seen[patient])
        numbers.seen[patient] = True
        taken += ONE
    for at in range(taken):
        numbers.seen[numbers.patients[order[ranks[at]]]] = False
    return taken + u64(found < patients)


@helper
def _scan_binary(order: Array, values: Array, work: Any, size: Any, total: Any, least: Any, best: Any) -> Any:
    """Variance, or Gini for two classes. The gain goes with excess^2 / sides; compared without dividing."""
    cut, on_left, excess = size, 0.0, 0.0
    for at in range(size - ONE):
        row = order[work.ranks[at]]
        on_left += work.weight[row]
        excess += work.pull[row]
        sides = on_left * (total - on_left)
        if excess * excess > best * sides and _can_cut(values, work.ranks, at, size, least):
            best, cut = excess * excess / sides, at
    return best, cut


@helper
def _scan_numbers(
    order: Array, values: Array, work: Any, pulls: Array, size: Any, total: Any, least: Any, best: Any
) -> Any:
    """As `_scan_binary`, summed over several responses."""
    excess, cut, on_left = work.passed, size, 0.0
    for response in range(u64(pulls.shape[1])):
        excess[response] = 0
    for at in range(size - ONE):
        row, squares = order[work.ranks[at]], 0.0
        on_left += work.weight[row]
        for response in range(u64(pulls.shape[1])):
            excess[response] += pulls[row, response]
            squares += excess[response] * excess[response]
        sides = on_left * (total - on_left)
        if squares > best * sides and _can_cut(values, work.ranks, at, size, least):
            best, cut = squares / sides, at
    return best, cut


@helper
def _scan(
    order: Array, values: Array, work: Any, rules: Any, counts: Array, size: Any, total: Any, purity: Any,
    best: Any,
) -> Any:  # fmt: skip
    """Any number of classes. Purity is the sum of their counts squared, or of x log x for entropy."""
    passed, x_log_x = work.passed, rules.x_log_x
    for label in range(len(passed)):
        passed[label] = 0
    cut, on_left, left, right = size, 0.0, 0.0, purity
    for at in range(size - ONE):
        row = order[work.ranks[at]]
        label, moved = rules.labels[row], work.weight[row]
        before, rest = passed[label], counts[label] - passed[label]
        passed[label] = before + moved
        on_left += moved
        if len(x_log_x):
            left += x_log_x[int(before + moved)] - x_log_x[int(before)]
            right += x_log_x[int(rest - moved)] - x_log_x[int(rest)]
            mixed = x_log_x[int(on_left)] + x_log_x[int(total - on_left)]
            gain = abs(left + right - mixed - purity + x_log_x[int(total)])
        else:
            left += moved * (2 * before + moved)
            right -= moved * (2 * rest - moved)
            gain = abs(left / on_left + right / (total - on_left) - purity / total)
        if gain > best and _can_cut(values, work.ranks, at, size, (u64(rules.min_leaf), u64(rules.min_leaf))):
            best, cut = gain, at
    return best, cut


@helper
def _draw_column(state: Any, columns: Array, tried: Any) -> Any:
    """One of those after the first `tried`, which it then joins."""
    pick = tried + _below(state, u64(len(columns)) - tried)
    column = u64(columns[pick])
    columns[pick] = columns[tried]
    columns[tried] = column
    return column


@helper
def _weight_in(word: Any, digits: Any) -> Any:
    """Of a set of rows. `digits` are the sets whose weight has a 1, a 2 and a 4 in binary."""
    return _set_bits(word & digits[0]) + 2 * _set_bits(word & digits[1]) + 4 * _set_bits(word & digits[2])


@helper
def _best_of_few(state: Any, ranked: Any, rules: Any, work: Any, rows: Array, counts: Array) -> Any:
    """`_best_split` for Gini, two classes and at most 64 rows, where a set of rows is one word.

    The best cut lies next to a row of the rarer class (Fayyad and Irani 1992), so only those are tried, and
    a side is weighed by counting bits. Also returns the columns tried: none, if a weight is above 7.
    """
    rarer, total = u64(counts[1] < counts[0]), np.int64(counts[0] + counts[1])
    ones, twos, fours, heavy, rare, found = ZERO, ZERO, ZERO, ZERO, ZERO, ZERO
    for at in range(u64(len(rows))):
        row = u64(rows[at])
        weight, is_rare = u64(np.int64(work.weight[row])), u64(rules.labels[row] == rarer)
        ones |= (weight & ONE) << row
        twos |= (weight >> ONE & ONE) << row
        fours |= (weight >> TWO) << row
        heavy |= weight
        rare |= is_rare << row
        work.ranks[found] = row
        found += is_rare
    if heavy > 7:
        return state, -1.0, ZERO, ZERO, ZERO, ZERO
    tried, listed = u64(min(rules.max_features, len(work.columns))), ZERO
    for number in range(tried):
        state += STEP
        column = _draw_column(state, work.columns, number)
        for at in range(found):
            work.cuts[listed] = rules.lower[column, work.ranks[at], 0]
            work.cuts[listed + ONE] = rules.lower[column, work.ranks[at], 1]
            listed += TWO
    # A gain and its place share one integer, so that the processor can take several cuts at a time.
    digits, rare_total, best = (ones, twos, fours), np.int64(counts[rarer]), 0
    for at in range(listed):
        on_left = _weight_in(work.cuts[at], digits)
        excess = float(_weight_in(work.cuts[at] & rare, digits) * total - on_left * rare_total)
        sides = on_left * (total - on_left)
        gain = np.int64(excess * excess / max(sides, 1) * GAIN_UNITS) + np.int64(sides > 0)
        best = max(best, int(gain << PLACE_BITS | np.int64(listed - at)))
    if best >> PLACE_BITS == 0:
        return state, -1.0, ZERO, ZERO, ZERO, tried
    place = listed - u64(best & (1 << PLACE_BITS) - 1)
    column, left, taken = u64(work.columns[place // (found + found)]), work.cuts[place], ZERO
    for at in range(u64(len(rows))):
        taken |= ONE << u64(ranked.rank[column, rows[at]])
    boundary = u64(_set_bits(left))
    above = _lowest_bit(taken >> boundary) + boundary
    below = LOW_SIX - _highest_zeros(taken & (ONE << boundary) - ONE)
    return state, ((best >> PLACE_BITS) - 1) / GAIN_UNITS / total, column, below, above, tried


@helper
def _weigh_classes(rules: Any, work: Any, rows: Array, counts: Array) -> Any:
    """Set the pulls. Returns whether one does for a row, the node's weight and purity, and the most gain."""
    is_entropy = len(rules.x_log_x) > 0
    is_binary = len(counts) == 2 and not is_entropy
    total, purity = 0.0, 0.0
    for count in counts:
        total += count
        purity += rules.x_log_x[int(count)] if is_entropy else count * count
    # No column beats one that leaves both sides pure, so the search ends there.
    perfect = rules.x_log_x[int(total)] - purity if is_entropy else total - purity / total
    if is_binary:
        perfect = counts[0] * counts[1]
        for row in rows:
            work.pull[row] = work.weight[row] * (rules.labels[row] * total - counts[1])
    return is_binary, total, purity, perfect


@helper
def _weigh_numbers(numbers: Any, work: Any, rows: Array, sums: Array) -> Any:
    """As `_weigh_classes`."""
    total, varies = sums[0], False
    for row in rows:
        for response in range(u64(numbers.pulls.shape[1])):
            value = numbers.summed[row, response + ONE]
            numbers.pulls[row, response] = work.weight[row] * (value * total - sums[response + ONE])
            varies |= value != numbers.summed[rows[0], response + ONE]
        work.pull[row] = numbers.pulls[row, 0]
    return numbers.pulls.shape[1] == 1, total, 0.0, np.inf if varies else 0.0


@helper
def _best_split(
    state: Any, ranked: Any, rules: Any, numbers: Any, work: Any, rows: Array, counts: Array
) -> Any:
    """The gain (negative if nothing splits), the column, and the ranks on either side of the cut."""
    size, width, leaf = u64(len(rows)), u64(len(work.columns)), u64(rules.min_leaf)
    best, best_column, below, above, tried = -1.0, ZERO, ZERO, ZERO, ZERO
    if numbers is None:
        if len(rules.lower) and counts[0] and counts[1]:
            state, best, best_column, below, above, tried = _best_of_few(
                state, ranked, rules, work, rows, counts
            )
        if best >= 0 or (len(counts) == 2 and not counts[0] * counts[1]):
            return state, best, best_column, below, above
        is_binary, total, purity, perfect = _weigh_classes(rules, work, rows, counts)
    else:
        is_binary, total, purity, perfect = _weigh_numbers(numbers, work, rows, counts)
    while tried < width and (tried < u64(rules.max_features) or best < 0) and best < perfect and perfect > 0:
        state += STEP
        column = _draw_column(state, work.columns, tried)
        tried += ONE
        _arrange(ranked.rank[column], rows, work.bits, work.ranks)
        order, values, least = ranked.order[column], ranked.values[column], (leaf, leaf)
        if numbers is not None and len(numbers.patients):
            if tried == ONE and _rows_holding(order, work.ranks[:size], numbers, leaf + leaf) > size:
                break
            least = (
                _rows_holding(order, work.ranks[:size], numbers, leaf),
                _rows_holding(order, work.ranks[:size][::-1], numbers, leaf),
            )
        if is_binary:
            best, cut = _scan_binary(order, values, work, size, total, least, best)
        elif numbers is None:
            best, cut = _scan(order, values, work, rules, counts, size, total, purity, best)
        else:
            best, cut = _scan_numbers(order, values, work, numbers.pulls, size, total, least, best)
        if cut < size:
            best_column, below, above = column, u64(work.ranks[cut]), u64(work.ranks[cut + ONE])
    return state, best / total if is_binary or numbers is not None else best, best_column, below, above


@helper
def _add_up(labels: Array, numbers: Any, weight: Array, rows: Array, counts: Array) -> None:
    """A node's `counts`. Sums are kept in registers where they can be, as memory makes each wait."""
    if numbers is not None:
        for column in range(u64(len(counts))):
            total = 0.0
            for row in rows:
                total += weight[row] * numbers.summed[row, column]
            counts[column] = total
    elif len(counts) == 2:
        total, second = 0.0, 0.0
        for row in rows:
            total += weight[row]
            second += weight[row] * labels[row]
        counts[0], counts[1] = total - second, second
    else:
        for label in range(len(counts)):
            counts[label] = 0
        for row in rows:
            counts[labels[row]] += weight[row]


@helper
def _partition(rank: Array, rows: Array, below: Any) -> Any:
    """Move the rows up to the rank `below` to the front, and count them."""
    front = ZERO
    for at in range(u64(len(rows))):
        row = rows[at]
        rows[at] = rows[front]
        rows[front] = row
        front += u64(rank[row] <= below)
    return front


@kernel
def grow(ranked: Any, rules: Any, numbers: Any, work: Any, seed: int, first_tree: int, nodes: Any) -> None:
    """Fill `nodes` with trees.

    A tree depends on the seed and its number alone, and grows level by level. So a smaller or a shallower
    forest is a part of a larger one, and threads can share out the trees.
    """
    root, queue = 0, work.queue
    for tree in range(len(nodes.sizes)):
        state = _scramble(_scramble(u64(seed)) + u64(first_tree + tree))
        if numbers is not None and len(numbers.patients):
            state, drawn = _bootstrap_patients(state, rules.chances, numbers, work.weight, work.rows)
        else:
            state, drawn = _bootstrap(state, rules.chances, work.weight, work.rows)
        for at in range(u64(len(work.columns))):
            work.columns[at] = at
        queue[0, 0], queue[0, 1], queue[0, 2] = 0, drawn, 0
        grown, visited, total_gain = 1, 0, 0.0
        while visited < grown:
            node, start, stop, depth = root + visited, queue[visited, 0], queue[visited, 1], queue[visited, 2]
            visited += 1
            rows, counts = work.rows[start:stop], nodes.counts[node]
            nodes.feature[node], nodes.threshold[node], nodes.left[node], nodes.credit[node] = -1, 0, -1, 0
            _add_up(rules.labels, numbers, work.weight, rows, counts)
            if depth >= rules.max_depth or len(rows) < 2 * rules.min_leaf:
                continue
            state, gain, column, below, above = _best_split(state, ranked, rules, numbers, work, rows, counts)
            if gain < 0:
                continue
            low, high = ranked.values[column, below], ranked.values[column, above]
            halfway = np.float32(0.5 * low + 0.5 * high)
            nodes.threshold[node] = halfway if halfway < high else low
            nodes.feature[node], nodes.left[node], nodes.credit[node] = column, grown, gain
            total_gain += gain
            middle = start + np.int64(_partition(ranked.rank[column], rows, below))
            queue[grown, 0], queue[grown, 1], queue[grown, 2] = start, middle, depth + 1
            queue[grown + 1, 0], queue[grown + 1, 1], queue[grown + 1, 2] = middle, stop, depth + 1
            grown += 2
        if total_gain > 0:
            for node in range(root, root + grown):
                nodes.credit[node] /= total_gain
        nodes.sizes[tree] = grown
        root += grown


@kernel
def add_leaves(
    X: Array, roots: Array, feature: Array, threshold: Array, left: Array, right: Array, missing_left: Array,
    value: Array, max_depth: int, sums: Array,
) -> None:  # fmt: skip
    """Add to each row of `sums` the value of the node that the row reaches in each tree."""
    for root in roots:
        for row in range(len(X)):
            node, depth = u64(root), 0
            while feature[node] >= 0 and depth < max_depth:
                x = X[row, u64(feature[node])]
                goes_left = (x <= threshold[node]) | ((x != x) & missing_left[node])
                node, depth = u64(root + (left[node] if goes_left else right[node])), depth + 1
            for output in range(value.shape[1]):
                sums[row, output] += value[node, output]


@kernel
def mark_lower(order: Array, values: Array, lower: Array) -> None:
    """For each column and row, as bits: the rows with a lower value, and those with no higher one."""
    rows = u64(order.shape[1])
    for column in range(u64(len(order))):
        passed, start = ZERO, ZERO
        before = passed
        for at in range(rows):
            passed |= ONE << u64(order[column, at])
            if at + ONE == rows or values[column, at] < values[column, at + ONE]:
                for tied in range(start, at + ONE):
                    lower[column, order[column, tied], 0] = before
                    lower[column, order[column, tied], 1] = passed
                before, start = passed, at + ONE


@kernel
def shuffle(seed: int, order: Array, rank: Array) -> None:
    """Fill each row of `order` with a random permutation, and of `rank` with its inverse."""
    state = _scramble(~u64(seed))
    for column in range(u64(len(order))):
        for at in range(u64(order.shape[1])):
            state += STEP
            other = _below(state, at + ONE)
            order[column, at] = order[column, other]
            order[column, other] = at
        for at in range(u64(order.shape[1])):
            rank[column, order[column, at]] = at


@kernel
def race_shadows(ranked: Any, rules: Any, work: Any, seed: int, trees: int, tree: Any, race: Any) -> int:
    """Boruta's iterations, until one may bring a decision. Returns how many it made.

    The columns past those that `race.hits` counts for are shadows. `tree` has room for one.
    """
    real, shares = len(race.hits), race.shares
    for done in range(len(race.limits)):
        shuffle(seed + done, ranked.order[real:], ranked.rank[real:])
        if len(rules.lower):
            mark_lower(ranked.order[real:], ranked.values[real:], rules.lower[real:])
        for column in range(len(shares)):
            shares[column] = 0
        for number in range(trees):
            grow(ranked, rules, None, work, seed + done, number, tree)
            for node in range(tree.sizes[0]):
                shares[max(tree.feature[node], 0)] += tree.credit[node]  # a leaf has no credit
        to_beat, is_decisive = 0.0, False
        for column in range(real, len(shares)):
            to_beat = max(to_beat, shares[column])
        for column in range(real):
            race.hits[column] += shares[column] > to_beat
            is_between = race.limits[done, 0] < race.hits[column] < race.limits[done, 1]
            is_decisive |= race.is_open[column] and not is_between
        if is_decisive:
            return done + 1
    return len(race.limits)
