import numpy as np
import pytest

from alerts.detection import History, detect
from alerts.detection.watching import Watch, update


@pytest.mark.parametrize("seed", range(4))
def test_watching_gives_what_detecting_afresh_does(seed):
    """With steps, a drift, retriggers, a change of machine, and pushes that come late."""
    draw = np.random.default_rng(seed)
    pushes = np.sort(np.concatenate([np.arange(450), draw.integers(0, 450, 20 * seed)]))
    level = 100 + 6 * (pushes > 60) - 4 * (pushes > 330) + 5 * (pushes > 355) + np.interp(pushes, [150, 260], [0, 8])
    values, machines = level + draw.normal(0, 0.3 + 0.2 * seed, len(pushes)), (pushes > 400) * (seed % 2)
    arrivals = np.argsort(np.arange(450) + draw.integers(0, 40, 450) * (draw.random(450) < 0.3))
    watch, known = Watch(), np.zeros(len(pushes), bool)
    for count, push in enumerate(arrivals.tolist(), 1):
        known |= pushes == push
        history = History(values[known], pushes[known], machines[known])
        [changes] = update([(watch, history, push)])
        if count % 9 == 0:
            assert changes == detect([history])[0].changes
    assert len(changes) >= 3
