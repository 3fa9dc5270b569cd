"""A Pengo training step with advice, against the same update in plain PyTorch, on one core.

    python benchmarks/ratle_step.py

Our time is a whole step: the world, its sensors, the advice, the choice and the update. PyTorch is
handed recorded states with their advice already read, and only chooses and updates. Both start
from the same weights and learn from the same steps, and the script checks that they end alike.
"""

import statistics
import time

import numpy as np
import torch
from torch import nn

from tutelage import Agent
from tutelage.learners.ratle.network import FEEDERS, FIRST_COLUMN, LIVE, THRESHOLD
from tutelage.learners.ratle.settings import PAPER
from tutelage.studies.ratle.arms import advice_text

ROUNDS, OUR_STEPS, TORCH_STEPS = 5, 200_000, 1000


def new_agent(**changes):
    advice = advice_text("SimpleMoves")
    return Agent("tutelage/Pengo-v0", learner="ratle", advice=advice, **PAPER | changes)


class TorchRatle(nn.Module):
    """Each layer reads the inputs and the lower advice units, and the outputs read every layer."""

    def __init__(self, network, slots):
        super().__init__()
        inputs, width = len(network.weights) - len(network.feeders), network.columns.shape[1]
        between = np.zeros((width, width), np.float32)
        between[network.feeders] = network.weights[inputs:]
        np.add.at(between, tuple(network.links.T), network.link_weights)
        live, starts = np.flatnonzero(network.columns[LIVE]), network.layers[:, FIRST_COLUMN]
        self.layers, self.hidden = nn.ModuleList(), PAPER["hidden"]
        for layer, feeders in enumerate(network.layers[:-1, FEEDERS]):
            own = live[(starts[layer] <= live) & (live < starts[layer + 1])]
            weights = np.vstack([network.weights[1:inputs], between[network.feeders[:feeders]]])
            bias = network.weights[0] + network.columns[THRESHOLD]
            self.layers.append(linear(weights[:, own].T, bias[own]))
        self.output = linear(network.output_weights[:, live], network.output_biases)
        self.vote_weights = nn.Parameter(torch.tensor(network.vote_weights, dtype=torch.float32))
        self.voters = torch.tensor(np.searchsorted(live, network.vote_columns))
        self.slots = torch.tensor(slots, dtype=torch.int64)

    def forward(self, inputs, drives):
        units = torch.sigmoid(self.layers[0](inputs) + drives)
        for layer in self.layers[1:]:
            above = torch.sigmoid(layer(torch.cat([inputs, units[self.hidden :]])))
            units = torch.cat([units, above])
        net = self.output(units).index_add(0, self.slots, self.vote_weights * units[self.voters])
        return torch.tanh(net / 2)


def linear(weights, bias):
    layer = nn.Linear(weights.shape[1], weights.shape[0])
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(bias)})
    return layer


def record(agent, steps):
    """Train `agent`, and return (inputs, drives, action, last reward, fresh) for each step."""
    state, records = agent.learner.state, []
    network, samples, lanes = state.network, state.samples, state.lanes
    first_layer = int(network.columns[LIVE, : samples.drives.shape[1]].sum())

    def watch(percept, action):
        row = lanes.latest[0]
        inputs = np.zeros(len(network.weights) - len(network.feeders), np.float32)
        listed = slice(samples.counts[row])
        inputs[samples.inputs[row, listed]] = samples.values[row, listed]
        shown = torch.tensor(inputs[1:]), torch.tensor(samples.drives[row, :first_layer])
        records.append((shown, int(action[0]), float(lanes.rewards[0]), percept.previous[0] < 0))

    agent.learn(steps, override=watch)
    return records


def train_torch(model, records):
    """The loop of the paper's Table 2. Returns the values of the last state."""
    optimiser = torch.optim.SGD(model.parameters(), PAPER["learning_rate"])
    value = None
    for shown, action, reward, fresh in records:
        if value is not None:
            with torch.no_grad():
                target = reward + (0 if fresh else PAPER["discount"] * model(*shown).max())
            optimiser.zero_grad()
            ((target - value) ** 2 / 2).backward()
            optimiser.step()
        values = model(*shown)
        torch.multinomial(torch.softmax(values.detach() / PAPER["first_temperature"], 0), 1)
        value = values[action]
    return values.detach().numpy()


def microseconds(work, steps):
    began = time.process_time()
    work()
    return (time.process_time() - began) / steps * 1e6


def main():
    torch.set_num_threads(1)
    recorded, fresh = new_agent(), new_agent().learner.state.network
    records = record(recorded, TORCH_STEPS)
    slots = recorded.learner.state.samples.slots[0]
    ours = np.tanh(recorded.learner.state.passes.outputs[0] / 2)
    difference = abs(train_torch(TorchRatle(fresh, slots), records) - ours).max()
    print(f"After {TORCH_STEPS:,} steps, the two networks' values differ by {difference:.1e}.")
    if difference > 1e-3:
        raise SystemExit("They do not make the same update.")

    agent, times = new_agent(), []
    agent.learn(1000)
    for _ in range(ROUNDS):
        model = TorchRatle(fresh, slots)
        times.append(
            (
                microseconds(lambda: agent.learn(OUR_STEPS), OUR_STEPS),
                microseconds(lambda model=model: train_torch(model, records), TORCH_STEPS),
            )
        )
    compiled, plain = map(statistics.median, zip(*times, strict=True))
    print(
        f"Tutelage {compiled:.2f} µs a step, PyTorch {plain:.0f} µs: {plain / compiled:.0f} times."
    )


if __name__ == "__main__":
    main()
