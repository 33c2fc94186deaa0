"""Adam (Kingma and Ba, 2015), the gradient descent of the kernel and of the networks."""

import numpy as np

from comparand.arrays import Floats


class Adam:
    """Moves `parameters` in place by -rate * m / (sqrt(v) + epsilon).

    m and v are running means of the gradient and of its square, which fade by `betas` at each step
    and are corrected for starting at zero.
    """

    def __init__(self, parameters: Floats, betas: tuple[float, float], epsilon: float) -> None:
        self.parameters, self.betas, self.epsilon = parameters, betas, epsilon
        self.mean, self.square = np.zeros_like(parameters), np.zeros_like(parameters)
        self.steps = 0

    def step(self, gradient: Floats, rate: float) -> None:
        self.steps += 1
        first, second = self.betas
        self.mean += (1 - first) * (gradient - self.mean)
        self.square += (1 - second) * (gradient * gradient - self.square)
        root = np.sqrt(self.square / (1 - second**self.steps))
        self.parameters -= rate / (1 - first**self.steps) * self.mean / (root + self.epsilon)
