"""The calls that join an experiment to its page. An experiment imports no page, so it is handed one here."""

from functools import partial, update_wrapper

from disfl_plugin.ablation import experiment
from disfl_plugin.report.ablation import ablation_page

ablate = partial(experiment.ablate, render_page=ablation_page)
update_wrapper(ablate, experiment.ablate)
