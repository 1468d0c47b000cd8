"""The plate paper's algorithm line by line, as the yardstick for correctness and speed."""

import torch
from torch.nn import functional

from toneburst.models.networks.mlista import Architecture, Layer, MlIsta


def paper_lw_csc():
    """Untrained, for 1500 samples at 20 MS/s."""
    layers = ((61, 110, 2), (16, 8, 2), (16, 4, 1))
    architecture = Architecture(
        samples=1500,
        classes=2,
        layers=tuple(Layer(kernels=n, size=size, stride=by) for n, size, by in layers),
        toneburst_band=(920e3 / 20e6, 1040e3 / 20e6),
    )
    return MlIsta(architecture)


def literal_ml_ista(network, signals):
    """Class scores from an `MlIsta`'s parameters. Its bias is the paper's -mu lambda."""
    shape = network.architecture
    D, mu, b = network.dictionaries, network.steps, network.biases
    strides = [layer.stride for layer in shape.layers]
    L = len(D)
    conv, transposed = (
        (functional.conv2d, functional.conv_transpose2d)
        if shape.rows
        else (functional.conv1d, functional.conv_transpose1d)
    )

    def times_D(i, code):
        sides = shape.sides[i]
        left_over = [(side - D[i].shape[-1]) % strides[i] for side in sides]
        return transposed(code, D[i], stride=strides[i], output_padding=left_over)

    def times_D_transposed(i, signal):
        return conv(signal, D[i], stride=strides[i])

    def threshold(i, code):
        return torch.relu(code + b[i].view(-1, *[1] * (code.dim() - 2)))

    x = [signals.reshape(-1, shape.channels, *shape.sides[0])]
    for i in range(L):  # from x_L = 0, the first iteration is the CNN of equation 13
        x.append(threshold(i, mu[i] * times_D_transposed(i, x[i])))
    for _ in range(shape.unfoldings):
        x_hat = {L: x[L]}
        for i in reversed(range(1, L)):
            x_hat[i] = times_D(i, x_hat[i + 1])
        for i in range(L):
            gradient = times_D_transposed(i, times_D(i, x_hat[i + 1]) - x[i])
            x[i + 1] = threshold(i, x_hat[i + 1] - mu[i] * gradient)
    return network.head(x[L].flatten(1))
