"""The sums, the exponential and the orders of rows that all the naive loops use."""

import math


def scramble(key, counter):
    key = (key + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    key = (key ^ (key >> 27)) * 0x94D049BB133111EB % 2**64
    return key ^ (key >> 31)


def permutation(n, key):
    bits = max(5, (n - 1).bit_length())
    keys = [scramble(key, turn) for turn in range(4)]
    result = []
    for x in range(2**bits):
        for k in keys:
            x = (x * (k | 1) + (k >> 32)) % 2**bits
            x ^= x >> ((bits + 1) // 2)
        if x < n:
            result.append(x)
    return result


def row_order(n, seed, epoch):
    key = scramble(scramble(seed, 0), epoch)
    if n <= 32 * 1024:
        return permutation(n, key)
    blocks = permutation(math.ceil(n / 32), key)
    n_windows = math.ceil(len(blocks) / 1024)
    order = []
    for window in range(n_windows):
        own = blocks[window * len(blocks) // n_windows : (window + 1) * len(blocks) // n_windows]
        order += [32 * own[p // 32] + p % 32 for p in permutation(32 * len(own), scramble(key, 4 + window))]
    return [row for row in order if row < n]


def sample(n, m):
    """The numbers of at most m rows of n, spread evenly."""
    if n <= m:
        return list(range(n))
    stride = next(k for k in range(n * 618 // 1000, n) if math.gcd(k, n) == 1)
    return [i * stride % n for i in range(m)]


def in_order(terms):
    total = 0.0
    for term in terms:
        total += term
    return total


def exp(x):
    x = max(x, -709.0)
    k = (x * 1.4426950408889634 + (1.5 * 2**52 + 1023)) - (1.5 * 2**52 + 1023)
    r = (x - k * 0.6931471803691238) - k * 1.9082149292705877e-10
    even = odd = 0.0
    for n in (12, 10, 8, 6, 4, 2):
        even, odd = even * (r * r) + 1 / math.factorial(n), odd * (r * r) + 1 / math.factorial(n + 1)
    return math.ldexp(((odd * r + even) * (r * r) + r) + 1, int(k)) if k > -1023 else 0.0


def dot(a, b):
    return in_order(u * v for u, v in zip(a, b, strict=True))


def finite(number):
    if not math.isfinite(number):
        raise OverflowError
    return number


def winner(scores):
    return int(scores[0] > 0) if len(scores) == 1 else scores.index(max(scores))
