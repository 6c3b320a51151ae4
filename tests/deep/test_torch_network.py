import copy

import numpy as np
import pytest
import torch
from torch import nn

from bench.deep.layout import dense_layers, draw_noise
from bench.deep.torch_network import build
from bench.errors import InputError, ProtocolError
from bench.rng import Streams
from bench.sweep.compose import spec_for

ACTIONS = 3
USER_MODULES = """
from torch import nn

class Regularised(nn.Sequential):
    def __init__(self, input_shape, outputs, units=8):
        super().__init__(
            nn.Flatten(), nn.LazyLinear(units), nn.BatchNorm1d(units), nn.Dropout(0.5),
            nn.Linear(units, outputs),
        )
        self.unused = nn.Parameter(self[-1].bias.detach().clone())

class TooWide(nn.Linear):
    def __init__(self, input_shape, outputs):
        super().__init__(input_shape[0], outputs + 1)
"""
REGULARISED = "net._target_=user_modules.Regularised"


@pytest.fixture(autouse=True)
def user_modules(tmp_path, monkeypatch):
    (tmp_path / "user_modules.py").write_text(USER_MODULES)
    monkeypatch.syspath_prepend(tmp_path)


def network(*overrides, shape=(5,), seed=0):
    spec = spec_for("device=cpu", "net.normalize=off", "net.hidden=[8,7]", *overrides)
    return build(spec, shape, ACTIONS, 1, Streams(0, seed))


def batch(shape, rows=32, seed=0):
    rng = np.random.default_rng(seed)
    if len(shape) == 3:
        return rng.integers(256, size=(rows, np.prod(shape)), dtype=np.uint8)
    return rng.standard_normal((rows, *shape), np.float32)


def outputs(method, inputs, *arguments, columns=ACTIONS):
    out = np.empty((len(inputs), columns), np.float32)
    method(inputs, out, *arguments)
    return out


def train(net, steps, shape=(5,)):
    for seed in steps:
        net.redraw_noise()
        inputs = batch(shape, seed=seed)
        error = outputs(net.forward, inputs) - outputs(net.predict_target, inputs) - 1
        net.step(error, 0.01)
        net.update_target(0.1)


def assert_same(first, second):
    np.testing.assert_equal(first, second)


class ChannelsLast(nn.Module):
    def forward(self, images):
        return images.permute(0, 2, 3, 1).flatten(1)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_nature_cnn_learns_as_stock_torch_does(optimizer):
    shape = (4, 84, 84)
    settings = (f"algo.optimizer={optimizer}", "algo.max_grad_norm=0.5", "algo.adam_eps=1e-4")
    net = network("net.hidden=[512]", *settings, shape=shape)
    stock = nn.Sequential(
        nn.Conv2d(4, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 2), nn.ReLU(),
        nn.Conv2d(64, 64, 3), nn.ReLU(), ChannelsLast(),
        nn.Linear(3136, 512), nn.ReLU(), nn.Linear(512, ACTIONS),
    )  # fmt: skip
    weights = map(torch.tensor, net.weights().values())
    stock.load_state_dict(dict(zip(stock.state_dict(), weights, strict=True)))
    assert net.parameter_count == sum(each.numel() for each in stock.parameters())
    stock_optimizer = {
        "adam": torch.optim.Adam(stock.parameters(), 1e-3, eps=1e-4),
        "sgd": torch.optim.SGD(stock.parameters(), 1e-3),
    }[optimizer]
    for seed in range(4):
        inputs, gradient = batch(shape, seed=seed), batch((ACTIONS,), seed=seed)
        expected = stock(torch.tensor(inputs).view(-1, *shape) / 255)
        np.testing.assert_allclose(outputs(net.forward, inputs), expected.detach(), atol=1e-4)
        stock_optimizer.zero_grad()
        expected.backward(torch.tensor(gradient))
        norm = nn.utils.clip_grad_norm_(stock.parameters(), 0.5)
        stock_optimizer.step()
        assert net.step(gradient, 1e-3) == pytest.approx(float(norm), rel=2e-3)
    for ours, theirs in zip(net.weights().values(), stock.parameters(), strict=True):
        assert np.abs(ours - theirs.detach().numpy()).mean() < 1e-6


def test_noisy_dueling_layers_follow_the_layout():
    overrides = ("noisy=on", "dueling=on", "net.hidden=[8,7]")
    net, streams, inputs = network(*overrides), Streams(0, 0), batch((5,))
    layers = dense_layers(spec_for(*overrides), 5, ACTIONS, 1, streams.initialisation)
    net.redraw_noise()

    def expected(noisy):
        values = {-1: inputs}
        for index, layer in enumerate(layers):
            noise = np.ones(1 + layer.inputs, np.float32), np.zeros(layer.units, np.float32)
            if noisy:
                draw_noise(streams.noise, noise[0][1:], noise[1])
            weight = layer.weight + layer.noise_scale * np.outer(*noise)
            value = values[layer.source] @ weight[1:] + weight[0]
            values[index] = value if layer.is_output else np.maximum(value, 0)
        return np.hstack([values[i] for i, layer in enumerate(layers) if layer.is_output])

    for found, noisy in (
        (outputs(net.predict, inputs, False, columns=4), False),
        (outputs(net.predict, inputs, True, columns=4), True),
        (outputs(net.predict_target, inputs, columns=4), True),
    ):
        np.testing.assert_allclose(found, expected(noisy), atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 5, 9), (3, 35, 60), (12, 36, 36)])
def test_images_of_any_size_reach_the_module_scaled_and_in_order(shape):
    net, inputs = network("net.bias=off", shape=shape), batch(shape)
    expected = net.online(torch.tensor(inputs).view(-1, *shape) / 255).detach()
    np.testing.assert_allclose(outputs(net.forward, inputs), expected, atol=1e-6)
    assert not any("bias" in name for name in net.weights())


def test_a_gradient_that_is_not_finite_changes_nothing():
    net = network()
    before = net.state()
    outputs(net.forward, batch((5,)))
    assert not np.isfinite(net.step(np.full((32, ACTIONS), np.inf, np.float32), 0.1))
    assert_same(net.state(), before)


def test_the_target_moves_only_when_told_and_by_tau():
    net, inputs = network("net.hidden=[]"), batch((5,))
    old = outputs(net.forward, inputs)
    net.step(np.ones_like(old), 0.1)
    new = outputs(net.predict, inputs, False)
    assert_same(outputs(net.predict_target, inputs), old)
    net.update_target(0.25)
    np.testing.assert_allclose(
        outputs(net.predict_target, inputs), old + (new - old) / 4, atol=1e-6
    )
    net.update_target(1.0)
    assert_same(outputs(net.predict_target, inputs), new)


@pytest.mark.parametrize("shape", [(5,), (2, 6, 6)])
@pytest.mark.parametrize("override", ["noisy=on", REGULARISED])
def test_a_restored_network_continues_bit_for_bit(override, shape, tmp_path):
    unbroken, resumed = network(override, shape=shape), network(override, shape=shape)
    train(unbroken, range(3), shape)
    np.savez(tmp_path / "state.npz", allow_pickle=False, **unbroken.state())
    resumed.restore(dict(np.load(tmp_path / "state.npz")))
    inputs = batch(shape)
    assert_same(outputs(resumed.predict, inputs, True), outputs(unbroken.predict, inputs, True))
    for net in (unbroken, resumed):
        train(net, range(3, 6), shape)
    assert_same(resumed.state(), unbroken.state())


def test_stored_weights_give_the_same_values_in_another_network():
    trained, other, inputs = network(REGULARISED), network(REGULARISED, seed=1), batch((5,))
    train(trained, range(2))
    other.load_weights(trained.weights())
    assert_same(outputs(other.predict, inputs, False), outputs(trained.predict, inputs, False))


def test_a_users_module_neither_reads_nor_moves_the_global_generator():
    weights = []
    for global_seed, seed in ((0, 0), (1, 0), (0, 1)):
        before = torch.manual_seed(global_seed).get_state()
        net = network(REGULARISED, seed=seed)
        train(net, range(2))
        weights.append(net.weights()["module.1.weight"])
        assert torch.equal(torch.get_rng_state(), before)
    assert np.array_equal(weights[0], weights[1]) and not np.array_equal(weights[0], weights[2])


def test_dropout_is_drawn_afresh_for_each_update_and_is_off_when_predicting():
    net, inputs = network(REGULARISED), batch((5,))
    first = outputs(net.forward, inputs)
    net.step(np.zeros_like(first), 0.1)
    assert not np.allclose(outputs(net.forward, inputs), first)
    expected = copy.deepcopy(net.online).eval()(torch.tensor(inputs)).detach()
    assert_same(outputs(net.predict, inputs, True), expected.numpy())


@pytest.mark.parametrize(
    ("overrides", "error", "message"),
    [
        (["net._target_=user_modules.TooWide"], ProtocolError, r"\(2, 4\), not .* \(2, 3\)"),
        (["net._target_=user_modules.Missing"], InputError, "Cannot import"),
        ([REGULARISED, "+net.kwargs.depth=3"], InputError, "depth"),
        (["net._target_=builtins.slice"], InputError, "torch module"),
    ],
)
def test_an_unusable_module_is_refused_when_it_is_built(overrides, error, message):
    with pytest.raises(error, match=message):
        network(*overrides)


def test_a_normalized_image_gives_the_same_values_however_bright_its_background():
    image = np.random.default_rng(0).integers(0, 100, (1, 2 * 8 * 8), np.uint8)

    def values(normalize, pixels):
        spec = spec_for("device=cpu", f"net.normalize={normalize}")
        out = np.empty((1, 3), np.float32)
        build(spec, (2, 8, 8), 3, 1, Streams(0, 0)).predict(pixels, out, False)
        return out

    np.testing.assert_allclose(values("on", image + 150), values("on", image), atol=1e-6)
    assert not np.allclose(values("off", image + 150), values("off", image), atol=1e-4)
