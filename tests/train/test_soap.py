"""The SOAP optimiser, against a slow version that follows its definition."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

BETA_1, BETA_2, STEPS_A_BASIS = 0.9, 0.99, 40


def plain_soap(weights, gradients, learning_rate):
    """The weights after each step, with all matrices flattened and one basis for the whole layer.

    The basis is the Kronecker product of the eigenvectors of the running means of G·Gᵀ and Gᵀ·G.
    Adam's second moment is kept in it. A new basis takes the variances over as if the old
    coordinates were independent. The first moment needs no basis, since averaging is linear.
    """
    left = right = 0
    momentum, variances = np.zeros(weights.size), np.zeros(weights.size)
    basis = np.eye(weights.size)
    for step, gradient in enumerate(gradients, 1):
        left = BETA_2 * left + (1 - BETA_2) * gradient @ gradient.T
        right = BETA_2 * right + (1 - BETA_2) * gradient.T @ gradient
        if (step - 1) % STEPS_A_BASIS == 0:
            old, basis = basis, np.kron(np.linalg.eigh(left)[1], np.linalg.eigh(right)[1])
            variances = np.diag(basis.T @ old @ np.diag(variances) @ old.T @ basis)
        momentum = BETA_1 * momentum + (1 - BETA_1) * gradient.ravel()
        variances = BETA_2 * variances + (1 - BETA_2) * (basis.T @ gradient.ravel()) ** 2
        mean, spread = momentum / (1 - BETA_1**step), np.sqrt(variances / (1 - BETA_2**step))
        direction = basis @ (basis.T @ mean / (spread + 1e-8))
        weights = weights - learning_rate * direction.reshape(weights.shape)
        yield weights


def test_soap_is_adam_in_the_eigenbasis_of_the_gradients(rng):
    from train.td_net.soap import Soap

    shapes, steps = [(4, 3), (2, 3)], 2 * STEPS_A_BASIS + 10
    starts = [rng.standard_normal(shape) for shape in shapes]
    gradients = [rng.standard_normal((steps, *shape)) for shape in shapes]
    for each in gradients:
        # In its own basis a first gradient is diagonal, and Adam would blow up the rounding errors
        # beside that diagonal. One that is diagonal already has none.
        each[0] *= np.eye(*each[0].shape)
    layers = [torch.tensor(start, dtype=torch.float32) for start in starts]
    optimiser = Soap(layers)
    expected = zip(*map(plain_soap, starts, gradients, (0.01, 0.01)), strict=True)
    for step, weights in enumerate(expected):
        optimiser.step([torch.tensor(each[step], dtype=torch.float32) for each in gradients], 0.01)
        for layer, plain_layer in zip(layers, weights, strict=True):
            np.testing.assert_allclose(layer.numpy(), plain_layer, atol=1e-5)
