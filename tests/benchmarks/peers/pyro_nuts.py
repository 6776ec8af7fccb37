"""MOBT's posterior, written again from its description, and drawn by Pyro's NUTS."""

import math
import sys
import time

import numpy as np
import pyro
import torch
from pyro import distributions
from pyro.infer import MCMC, NUTS

torch.set_num_threads(1)
torch.set_default_dtype(torch.float64)
given = np.load(sys.argv[1])
pairs, outcomes = torch.tensor(given["pairs"]), torch.tensor(given["outcomes"])
objectives, scale = int(given["objectives"]), float(given["scale"])
centres = torch.tensor([math.log(scale), math.log(scale), math.log(4.0)])


def weights_of(settings, entries):
    mean = entries.mean(-2, keepdim=True)
    scales = settings.exp()[..., None, None]
    return scales[..., 0, :, :] * mean + scales[..., 1, :, :] * (entries - mean)


def model():
    spreads = torch.tensor([1.0, 1.0, 1.5])
    settings = pyro.sample("settings", distributions.Normal(centres, spreads).to_event(1))
    prior = distributions.StudentT(1 + settings[2].exp()).expand([objectives, pairs.shape[1]])
    delta = pairs @ weights_of(settings, pyro.sample("entries", prior.to_event(2))).T
    thresholds = distributions.Logistic(torch.tensor([0.0, -1.0]), 1.5).to_event(1)
    alpha, beta = pyro.sample("thresholds", thresholds)
    mean = delta.mean(1)
    conflict = (delta - mean[:, None]).norm(dim=1)
    scores = torch.stack([mean / 2, -mean / 2, alpha.expand(len(mean)), conflict + beta], 1)
    pyro.factor("answers", scores.log_softmax(1).gather(1, outcomes[:, None]).sum())


pyro.set_rng_seed(0)
start, weights, thresholds = time.process_time(), [], []
for _ in range(2):
    kernel = NUTS(model, jit_compile=True, ignore_jit_warnings=True, max_tree_depth=7)
    run = MCMC(kernel, int(given["draws"]), 200, disable_progbar=True)
    run.run()
    draws = run.get_samples()
    weights.append(weights_of(draws["settings"], draws["entries"]).numpy())
    thresholds.append(draws["thresholds"].numpy())
np.savez(sys.argv[2], weights=weights, thresholds=thresholds, seconds=time.process_time() - start)
