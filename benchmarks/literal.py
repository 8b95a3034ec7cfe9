"""Algorithm 1 transcribed line by line, sharing no code with the package. Tests and benchmarks use it."""


def algorithm_1(sizes, f1, similarity, rng, generations):
    """`f1` returns None for a solution that a constraint refuses. Returns P and x*."""

    def f2(x):
        return -sum(1 for value in x if value != 0)

    def dominates(a, b):
        return f1(a) >= f1(b) and f2(a) >= f2(b) and (f1(a) > f1(b) or f2(a) > f2(b))

    def equal(a, b):
        return f1(a) == f1(b) and f2(a) == f2(b)

    def better(a, b):
        return dominates(a, b) or (equal(a, b) and similarity(a) > similarity(b))

    def put(x, i, value):
        return tuple(value if j == i else old for j, old in enumerate(x))

    def insertion(x):
        zeros = [i for i in range(n) if x[i] == 0 and sizes[i] > 0]
        if zeros:
            i = rng.choice(zeros)
            return put(x, i, rng.choice(range(1, sizes[i] + 1)))
        return None

    def deletion(x):
        nonzeros = [i for i in range(n) if x[i] != 0]
        if nonzeros:
            return put(x, rng.choice(nonzeros), 0)
        return None

    def exchange(x):
        nonzeros = [i for i in range(n) if x[i] != 0 and sizes[i] > 1]
        if nonzeros:
            i = rng.choice(nonzeros)
            return put(x, i, rng.choice([value for value in range(1, sizes[i] + 1) if value != x[i]]))
        return None

    n = len(sizes)
    g, best = 0, (0,) * n
    population, visited = [best], {best}
    while g < generations:
        parent = rng.choice(sorted(population, key=f2, reverse=True))
        for x in (insertion(parent), deletion(parent), exchange(parent)):
            if x is None:
                continue
            visited.add(x)
            if f1(x) is not None and not any(better(other, x) for other in population):
                population = [other for other in population if not (dominates(x, other) or equal(x, other))]
                population.append(x)
        best = max(population, key=f1)
        if all(put(best, i, value) in visited for i in range(n) for value in range(sizes[i] + 1)):
            break
        g += 1
    return sorted(population, key=f2, reverse=True), best
