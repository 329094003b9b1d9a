"""Workloads that move data between workers."""

import dask.array as da
import pytest

pytestmark = [pytest.mark.memory, pytest.mark.cluster("small_cluster")]


def test_anomaly_from_column_means(client):
    """Each chunk is needed again after the mean is known, so all 128 MB stay in memory."""
    values = da.random.RandomState(0).random_sample((8000, 2000), chunks=(500, 2000))
    variance = ((values - values.mean(axis=0)) ** 2).mean()
    assert client.compute(variance).result() == pytest.approx(1 / 12, rel=0.01)


def test_sum_with_transpose(client):
    """Most chunks meet one from across the diagonal."""
    values = da.random.RandomState(0).random_sample((4000, 4000), chunks=500)
    assert client.compute((values + values.T).mean()).result() == pytest.approx(1, rel=0.01)
