"""These need a GPU, and skip without one."""

import numpy as np
import pytest
import torch

from bench.deep import torch_graph
from bench.deep.torch_network import build
from bench.rng import Streams
from bench.sweep.compose import spec_for
from tests.running import assert_same_learning, finish, start, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

PONG = "env=pong steps=400 algo.warmup=100 target.period=50 env.max_steps=150 eval.episodes=1"
CARTPOLE = "device=cuda steps=600 algo.warmup=100 eval.points=2 eval.episodes=2"
RUNS = [
    PONG,
    f"{PONG} algo=rainbow algo.max_grad_norm=0.1 target=soft",
    f"{CARTPOLE} algo.optimizer=sgd target=off double=on algo.batch_size=1",
    f"{CARTPOLE} net._target_=examples.network.LayerNormNetwork",
]


@pytest.mark.parametrize("shape", [(5,), (4, 84, 84)])
@pytest.mark.parametrize("overrides", [(), ("algo.optimizer=sgd",), ("noisy=on", "dueling=on")])
def test_the_gpu_learns_as_the_processor_does(shape, overrides, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    found = {}
    for device in ("cpu", "cuda"):
        spec = spec_for(
            f"device={device}", "algo.max_grad_norm=5", "algo.adam_eps=0.01", *overrides
        )
        network, rng = build(spec, shape, 3, 1, Streams(0, 0)), np.random.default_rng(0)
        outputs = np.empty((8, 3, 32, 3 + spec.dueling), np.float32)
        for step, (online, target, after) in enumerate(outputs):
            inputs = rng.integers(256, size=(32, np.prod(shape)), dtype=np.uint8)
            inputs = inputs if len(shape) == 3 else inputs / np.float32(255)
            network.redraw_noise()
            network.predict_target(inputs, target)
            network.forward(inputs, online)
            network.step(online - target - 1, 0.002 / (1 + step))
            network.update_target(0.1)
            network.predict(inputs, after, False)
        found[device] = outputs
    np.testing.assert_allclose(found["cuda"], found["cpu"], atol=2e-4)


@pytest.mark.parametrize("overrides", RUNS[:3])
def test_recording_changes_no_result(overrides, monkeypatch):
    recorded = train(overrides)
    monkeypatch.setattr(torch_graph, "EAGER_CALLS", 10**9)
    assert_same_learning(train(overrides), recorded)


@pytest.mark.parametrize("overrides", RUNS)
def test_a_run_on_the_gpu_resumes_bit_for_bit(overrides):
    unbroken, resumed = start(overrides), start(overrides)
    assert unbroken.spec.device == "cuda"
    while unbroken.steps < 150:
        unbroken.advance()
    assert unbroken.progress < 1
    resumed.restore(unbroken.state())
    assert_same_learning(finish(resumed), finish(unbroken))
