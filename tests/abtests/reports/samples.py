from abtests.experiments.model import Case, Experiment, Run

HOSTILE = "</script><img src=x onerror=alert(1)> a|b *c* [red]$$x$$ \x1b[2J\n"


def experiment(name="sort"):
    levels = {"baseline": (100, 0), "slow": (110, 0.1), "noisy": (100, 9), "null_hypothesis": (100, 0.1)}
    runs = [
        Run(arm, str(pair), Case(name, metric, "ms"), level + noise * (pair - 2))
        for arm, (level, noise) in levels.items()
        for pair in range(5)
        for metric in ("wall_time", name)
    ]
    return Experiment(name, tuple(runs), arms={name: name}, warnings=(name,))
