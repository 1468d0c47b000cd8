"""The paper's LW-CSC beside the literal version, on one core."""

import time
from functools import partial

from measuring import best_of, show  # isort: split

import torch
from literal import literal_ml_ista, paper_lw_csc

from toneburst.models.networks.classifier import fit

torch.manual_seed(0)
network = paper_lw_csc().eval()
forwards = (network, lambda signals: literal_ml_ista(network, signals))

with torch.inference_mode():
    signals = torch.randn(64, 1500)
    ours, literal = (forward(signals) for forward in forwards)
    print(f"Largest difference of outputs: {(ours - literal).abs().max():.1e}; target 1e-4")
    steps = [lambda it=it: it(signals[:1]) for it in forwards]
    times_s = best_of(7, 30, *steps, clock=time.process_time)
    show("LW-CSC at batch 1", *(1e3 * it for it in times_s), "ms", 3)


def literal_epoch(signals, classes, batch):
    descent = torch.optim.SGD(network.parameters(), 1e-5, momentum=0.9, weight_decay=1e-4)
    for chosen in torch.randperm(len(signals)).split(batch):
        descent.zero_grad()
        scores = literal_ml_ista(network, signals[chosen])
        torch.nn.functional.cross_entropy(scores, classes[chosen]).backward()
        descent.step()


def our_epoch(signals, classes, batch):
    fit(network, signals.numpy(), classes.numpy(), 1, lambda it, _: it, batch, 1e-5, "sgd")


signals, classes = torch.randn(64, 1500), torch.randint(2, (64,))
for batch, paths in ((3, 45), (32, 64)):
    data = signals[:paths], classes[:paths], batch
    steps = [partial(epoch, *data) for epoch in (our_epoch, literal_epoch)]
    times_s = best_of(5, 1, *steps, clock=time.process_time)
    show(
        f"Training at batch {batch}, for each path", *(1e3 * it / paths for it in times_s), "ms", 2
    )
