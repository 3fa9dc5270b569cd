import numpy as np
import pytest

from tutelage.learners import activations, dense
from tutelage.learners.parameters import GRADIENT, WEIGHTS, adam, block_of, new_parameters
from tutelage.learners.vectors import WIDTH, aligned_zeros


def draws(*shapes):
    generator = np.random.default_rng(0)
    return [generator.normal(size=shape).astype(np.float32) for shape in shapes]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("rows", [1, 4, 5, 7, 8, 130])
@pytest.mark.parametrize(("inputs", "outputs"), [(0, 16), (3, 16), (64, 48), (144, 128), (300, 80)])
def test_a_layer_matches_numpy(rows, inputs, outputs):
    shape = (1 + inputs + 5, outputs)
    x, y, d_y, weights, gradient = draws((rows, inputs), *[(rows, outputs)] * 2, shape, shape)
    labels = np.random.default_rng(0).choice([0, inputs + 1, inputs + 5], (rows, 2)).astype("i4")
    one_hot = np.eye(len(weights))[labels].sum(axis=1)[:, 1 + inputs :]
    whole = np.column_stack([np.ones(rows), x, one_hot])

    dense.layer_forward(x, weights, y)
    dense.labels_forward(labels, weights, y)
    assert_close(y, whole @ weights)

    expected = gradient + whole.T @ d_y
    dense.layer_gradient(x, d_y, gradient)
    dense.labels_gradient(labels, d_y, gradient)
    assert_close(gradient, expected)

    if inputs % WIDTH == 0 < inputs:
        dense.layer_backward(weights, d_y, x, aligned_zeros(outputs, inputs))
        assert_close(x, d_y @ weights[1 : 1 + inputs].T)


@pytest.mark.parametrize(("rows", "outputs"), [(1, 1), (5, 3), (32, 40)])
def test_a_head_matches_numpy(rows, outputs):
    x, d_x, y, d_y, weights = draws(*[(rows, 32)] * 2, *[(rows, outputs)] * 2, (outputs, 48))
    whole = np.column_stack([x, np.ones(rows), np.zeros((rows, WIDTH - 1))])
    dense.head_forward(x, weights, y)
    assert_close(y, whole @ weights.T)

    d_y[d_y < 0], gradient = 0, np.ones_like(weights)
    dense.head_backward(x, weights, d_y, gradient, d_x)
    assert_close(gradient, 1 + d_y.T @ whole)
    assert_close(d_x, d_y @ weights[:, :32])


def test_activations_match_numpy():
    x = np.append(np.linspace(-86, 86, 9_997), [0, 1e-20, np.nan]).astype(np.float32)[None]
    tanh, exp, slopes = x.copy(), x.copy(), np.full_like(x, 2)
    activations.tanh(tanh)
    activations.exp(exp)
    activations.tanh_backward(tanh, slopes)
    np.testing.assert_allclose(tanh, np.tanh(x), atol=5e-6)
    np.testing.assert_allclose(exp, np.exp(x), rtol=1e-5)
    np.testing.assert_allclose(slopes, 2 / np.cosh(x.astype(float)) ** 2, atol=1e-4)


def test_activations_saturate():
    tanh, exp = np.array([[[-np.inf, -1e30, 1e30, np.inf]] * 4] * 2, np.float32)
    activations.tanh(tanh)
    activations.exp(exp)
    np.testing.assert_allclose(tanh[0], [-1, -1, 1, 1], atol=1e-5)
    np.testing.assert_allclose(exp[0], [0, 0, np.exp(87), np.exp(87)], rtol=1e-5)


def test_adam_matches_the_paper_and_clips():
    parameters, blocks = new_parameters([(2, 3), (5, 7)])
    block = block_of(parameters, blocks[1])
    weights, mean, square = np.zeros((3, 5, 7))
    for step, gradient in enumerate(draws(*[(5, 7)] * 20), start=1):
        block[GRADIENT] = gradient
        assert adam(parameters, step, 0.01, 6.0, 0.0)
        gradient *= min(1, 6 / np.linalg.norm(gradient))
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-5)
    np.testing.assert_allclose(block[WEIGHTS], weights, atol=1e-6)
    assert not parameters[GRADIENT].any()


def test_adam_shrinks_weights_but_leaves_idle_rows_alone():
    parameters, blocks = new_parameters([(5, 64)])
    block = block_of(parameters, blocks[0])
    block[WEIGHTS] = 2
    block[GRADIENT, [1, 2, 4]] = -1
    assert adam(parameters, 1, 0.01, 100.0, 3.0)
    np.testing.assert_array_equal(block[WEIGHTS, [0, 3]], 2)
    np.testing.assert_allclose(block[WEIGHTS, [1, 2, 4]], 2 * 0.97 + 0.01, rtol=1e-5)


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e30])
def test_adam_drops_a_gradient_that_is_not_finite(poison):
    parameters, _ = new_parameters([(4, 4)])
    parameters[:] = 0.5
    parameters[GRADIENT, 3] = poison
    assert not adam(parameters, 1, 0.01, 1.0, 0.0)
    np.testing.assert_array_equal(parameters, np.tile([[0.5], [0], [0.5], [0.5]], 16))
