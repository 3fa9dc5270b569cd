import numpy as np

from tutelage.draws import below, new_stream, uniform


def test_the_stream_is_splitmix64():
    stream = np.zeros(1, np.uint64)
    for word in (0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F):
        assert uniform(stream) == (word >> 11) / 2**53


def test_integers_are_even_and_keys_give_different_streams():
    stream = new_stream(7)
    counts = np.bincount([below(stream, 5) for _ in range(5000)])
    np.testing.assert_allclose(counts, [1000] * 5, rtol=0.1)
    assert len({new_stream(*key)[0] for key in [(0,), (0, 0), (1,), (0, 1), (1, 0)]}) == 5
