"""A stream, row by row, in plain Python."""

import math

from reference import Engine
from reference_arithmetic import exp, in_order, winner
from reference_scaling import Column, column_scales, shared_scale
from reference_temperature import of_each_class, streamed_temperature


class Stream(Engine):
    """Knows only the rows so far. It rescales after rows 1, 2, 4, 8, … and when outgrown, and classes may join."""

    def __init__(self, d, classes, p):
        super().__init__([[0.0] * d], [max(1, len(classes) - 1)], [1.0], p, None)
        self.classes, self.rows, self.weights, self.columns = list(classes), [], [], [Column() for _ in range(d)]
        self.margin = self.cap_unit = self.unit = self.curvature = self.heavy = 0.0
        self.temperature, self.evidence, self.shared, self.outgrown_at = 1.0, [0, 0], False, 0
        self.totals, self.shifts = ([0.0] * max(2, len(classes)) for _ in range(2))

    def take(self, x, label, weight):
        if label not in self.classes:
            self.add_class(label)
        if not self.shared:
            self.follow(x, weight)
        tally = self.learn(x, self.classes.index(label), self.watch(x, self.classes.index(label), weight))
        if self.step.bit_count() == 1 and not self.shared:
            self.refresh()
        return tally

    def follow(self, x, weight):
        """Add the row to the statistics, and rescale its columns if it shows that a scale is outgrown."""
        self.rows.append(x)
        self.weights.append(weight)
        for j, (value, column) in enumerate(zip(x, self.columns, strict=True)):
            if value and self.p.scale and not column.count:
                self.factors[j] = 1 / abs(value)
            if value:
                column.add(value, resist=self.capped)
        if self.p.scale and any(self.is_outgrown(j, value) for j, value in enumerate(x)):
            if self.capped and self.step - self.outgrown_at <= 64:
                self.admit(x)
            self.outgrown_at = self.step
            centres, factors, _ = column_scales(self.columns, len(self.rows), True, self.p.fit_intercept, self.capped)
            for j, value in enumerate(x):
                if not value and not self.centres[j]:
                    centres[j], factors[j] = self.centres[j], self.factors[j]
            self.rescale(centres, factors)

    def admit(self, x):
        """Far values that keep coming are no typos, so they count in full."""
        for j, (value, column) in enumerate(zip(x, self.columns, strict=True)):
            if column.count >= 512 and self.is_outgrown(j, value):
                offset = value - column.first
                column.total, column.squares = column.total + offset, column.squares + offset * offset

    def is_outgrown(self, j, value):
        centre, factor, column = self.centres[j], self.factors[j], self.columns[j]
        if abs((value - centre) * factor) <= 16 or (self.capped and not value):
            return False
        gap = column.first - centre
        squares = column.squares + gap * (2 * column.total + column.count * gap)
        return value == 0 or squares * factor * factor > column.count * (0.5 if centre else 2)

    def watch(self, x, label, weight):
        """Learn the temperature from a row not yet seen, and restart the mean if newer weights have done better.

        Returns the weight with which the row is then learned.
        """
        mean = last = self.scores(self.W, x)
        if self.p.keep == "average":
            mean = [a - b * (1 / max(1, self.age)) for a, b in zip(last, self.scores(self.sums, x), strict=True)]
        if self.capped:
            near = [a + 0.25 * (b - a) for a, b in zip(mean, last, strict=True)]
            self.add_evidence([(winner(scores) == label) - (winner(mean) == label) for scores in (last, near)], weight)
        largest = self.totals.index(max(self.totals))
        rare = self.is_rare(label, largest, weight)
        counted = weight if self.step < 1024 else weight / 8 if rare else weight * (self.step % 128 < 16)
        if counted:
            any_rare = any(self.is_rare(k, largest, weight) for k in range(len(self.totals)))
            least = weight * (8 if any_rare and self.step >= 1024 else 2**-10)
            is_wild = self.capped and self.margin and max(map(abs, mean)) > 1024 * max(self.margin, self.temperature)
            trusted = counted / 32 if is_wild else counted
            learned = streamed_temperature(self.temperature, self.curvature, mean, label, trusted, least)
            self.temperature, self.curvature = learned
        if self.capped and self.p.keep == "average" and self.p.fit_intercept and len(self.contests(last, label)) == 1:
            self.shift(mean, label, weight)
            if len(mean) > 1 and counted:
                self.shift_to_true_odds(mean, label, weight, counted / weight, largest)
            weight = self.weigh(last, label, weight, rare)
        n_weights = len(self.W) * len(self.W[0])
        if max(self.evidence) >= max(16, 4 + 4 * n_weights.bit_length()):
            self.forget(keep=min(self.age // 4, 16 * n_weights))
            limits = [16 * math.sqrt(self.cap_unit) * math.sqrt(self.margin) * factor for factor in self.factors]
            if any(0 < limit < abs(value) for w in self.W for value, limit in zip(w, limits, strict=False)):
                self.W, self.sums = ([[value / 2 for value in row] for row in table] for table in (self.W, self.sums))
                self.shifts, self.temperature = [shift / 2 for shift in self.shifts], self.temperature / 2
        return weight

    def add_evidence(self, gains, weight):
        """A row counts by its weight, relative to a running mean of such rows' weights that favours the heavy ones."""
        if any(gains):
            gap = weight - self.heavy
            self.heavy = self.heavy + weight / self.heavy / 16 * gap if weight < 16 * self.heavy else weight
            points = [{1: 2, 0: 0, -1: -3}[gain] * (weight / self.heavy) for gain in gains]
            self.evidence = [max(0, total + more) for total, more in zip(self.evidence, points, strict=True)]

    def is_rare(self, k, beside, weight):
        return self.totals[k] + weight < self.totals[beside] / 32

    def shift(self, mean, label, weight):
        """A false alarm lowers a rare class's mean bias, and a narrow miss takes some of that back."""
        guess, scores, age = winner(mean), of_each_class(mean), max(1, self.age)
        for rare, common in ((guess, label), (label, guess)):
            if self.is_rare(rare, common, weight):
                reach = age * self.margin + self.shifts[rare]
                change = min(1, self.p.eta0 * weight / self.cap_unit / 8) * reach
                if rare == label:
                    is_narrow = age * (scores[guess] - scores[label]) < reach / 4
                    change = -min(change, self.shifts[rare]) * is_narrow
                self.shifts[rare] += change
                k, sign = (0, 2 * rare - 1) if len(mean) == 1 else (rare, 1)
                self.sums[k][-1] += sign * change

    def shift_to_true_odds(self, mean, label, weight, share, largest):
        """A Newton step on each rare class's mean bias, at a temperature of a quarter of the margin."""
        rare = [k for k in range(len(mean)) if self.is_rare(k, largest, weight)]
        odds = [exp(max(4 * (score - max(mean)) / self.margin, -32.0)) for score in mean] if rare else []
        for k in rare:
            excess, rate = share * (odds[k] / in_order(odds) - (k == label)), weight / (self.totals[k] / 8 + weight)
            change = max(max(1, self.age) * (self.margin / 4) * excess * rate, -self.shifts[k])
            self.shifts[k] += change
            self.sums[k][-1] += change

    def weigh(self, last, label, weight, rare):
        """Count the row. Against a rare class, its own counts as only 16 times as heavy."""
        scores, totals = of_each_class(last), self.totals
        rival = max((k for k in range(len(scores)) if k != label), key=scores.__getitem__)
        factor = 16 * (totals[rival] + weight) / totals[label] if self.is_rare(rival, label, weight) else 1
        totals[label] += weight
        kept = (15 / 16 if rare else 1) * (1 / 2 if (self.step + 1) % 2**15 == 0 else 1)
        self.totals = [total * kept for total in totals]
        return weight * factor

    def forget(self, keep=0):
        """From now on, the mean so far counts as only `keep` steps."""
        share = keep / max(1, self.age)
        self.sums, self.mean_start = [[total * share for total in sums] for sums in self.sums], self.step - keep
        self.evidence, self.curvature, self.shifts = [0, 0], 0.0, [shift * share for shift in self.shifts]

    def add_class(self, label):
        """One classifier serves up to two classes, the first being the negative one. A third gives each its own."""
        self.classes = sorted([*self.classes, label])
        place = self.classes.index(label)
        for table in (self.W, self.sums, self.absorbed):
            opposite = [-value for value in table[0]]
            if len(self.classes) == 2 and place == 0:
                table[0] = opposite
            if len(self.classes) == 3:
                table.insert(0, opposite)
            if len(self.classes) >= 3:
                table.insert(place, [0.0] * len(opposite))
        for values in (self.totals, self.shifts):
            if len(self.classes) == 2 and place == 0:
                values.reverse()
            if len(self.classes) >= 3:
                values.insert(place, 0.0)
        if self.capped and len(self.classes) >= 3:
            self.forget()

    def refresh(self):
        p, n = self.p, self.step
        shared = shared_scale(self.rows, self.columns, p.fit_intercept) if self.capped and p.scale and n == 64 else None
        centres, factors, length = shared or column_scales(self.columns, n, p.scale, p.fit_intercept, self.capped)
        self.shared = shared is not None
        self.rescale(centres, factors)
        self.set_units(n, in_order(self.weights) / n, length, self.shared)
        if n <= 16 and (p.scale or p.margin):
            self.temperature = p.eta0 * self.unit / 2 or self.temperature

    def rescale(self, centres, factors):
        """Each weight becomes what its updates would have made it under the new scale. With the cap, none grows."""
        ratios = [new / old if old else 1.0 for new, old in zip(factors, self.factors, strict=True)]
        ratios = [1.0 if self.capped and ratio > 1 else ratio * ratio for ratio in ratios]
        for w in self.W + self.sums:
            carried = [weight * ratio for weight, ratio in zip(w, ratios, strict=False)]
            columns = zip(w, self.centres, carried, centres, strict=False)
            w[:] = [*carried, w[-1] + in_order(a * old - b * new for a, old, b, new in columns)]
        for absorbed in self.absorbed:
            absorbed[:] = [taken * ratio for taken, ratio in zip(absorbed, ratios, strict=True)]
        self.centres, self.factors = centres, factors
