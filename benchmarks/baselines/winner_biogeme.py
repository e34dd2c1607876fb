"""The paper's winner in Biogeme, in its three identified parameters. Prints the CPU of the estimation and its loss."""

import json
import sys
import time

import numpy as np
import pandas as pd
from biogeme import models
from biogeme.biogeme import BIOGEME
from biogeme.database import Database
from biogeme.expressions import Beta, Variable, exp
from biogeme.parameters import Parameters

trials = pd.read_csv(sys.argv[1])
c, own = trials.advice_confidence.clip(0.01, 0.99), trials.initial_confidence.clip(0.5, 0.99)
h = np.where(trials.initial == trials.advice, own, 1 - own)
evidence = np.log(c / (1 - c)) + np.log(h / (1 - h))
data = pd.DataFrame({"accepted": (trials.final == trials.advice).astype(int), "evidence": evidence, "lean": h - 0.5})

began = time.process_time()
belief = 1 / (1 + exp(-Beta("kappa", 0.7, 1e-5, 20, 0) * Variable("evidence")))
gain = Beta("sensitivity", 2, 0, 200, 0) * (2 * belief - 1) + Beta("pull", 2, 0, 100, 0) * Variable("lean")
likelihood = models.loglogit({1: gain, 0: 0}, None, Variable("accepted"))
no_files = {"generate_html": False, "generate_yaml": False, "save_iterations": False}
model = BIOGEME(Database("trials", data), likelihood, parameters=Parameters(), **no_files)
model.model_name = "winner"
# estimate() adds standard errors in a Python loop over rows, which takes minutes. Biogeme is spared that.
loss = -model.quick_estimate().final_log_likelihood / len(data)
print(json.dumps({"cpu_seconds": time.process_time() - began, "log_loss": loss}))
