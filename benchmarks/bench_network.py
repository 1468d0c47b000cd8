"""The paper's LW-CSC beside the literal version, on one core."""

import time

from measuring import best_of, show  # isort: split

import torch
from literal import literal_ml_ista, paper_lw_csc

torch.manual_seed(0)
network = paper_lw_csc()
forwards = (network, lambda signals: literal_ml_ista(network, signals))

with torch.inference_mode():
    signals = torch.randn(64, 1500)
    ours, literal = (forward(signals) for forward in forwards)
    print(f"Largest difference of outputs: {(ours - literal).abs().max():.1e}; target 1e-4")
    steps = [lambda it=it: it(signals[:1]) for it in forwards]
    times_s = best_of(7, 30, *steps, clock=time.process_time)
    show("LW-CSC at batch 1", *(1e3 * it for it in times_s), "ms", 3)


def training_step(forward, batch):
    signals, classes = torch.randn(batch, 1500), torch.randint(2, (batch,))
    descent = torch.optim.SGD(network.parameters(), 1e-5, momentum=0.9, weight_decay=1e-4)

    def step():
        descent.zero_grad()
        torch.nn.functional.cross_entropy(forward(signals), classes).backward()
        descent.step()

    return step


for batch, repeats in ((3, 8), (32, 1)):
    steps = [training_step(it, batch) for it in forwards]
    times_s = best_of(5, repeats, *steps, clock=time.process_time)
    show(f"A training step at batch {batch}", *(1e3 * it for it in times_s), "ms", 2)
