import numpy as np
from textattack.search_methods import PopulationMember

from textattack_hydra.baselines.bridge import Text
from textattack_hydra.baselines.stock import _Swarm


def test_a_particle_takes_the_elites_word_where_its_velocity_is_high():
    swarm = _Swarm(words=2, sizes=[2, 2])
    swarm.filter_transformations = lambda texts, *_, **__: texts
    elite, particle = PopulationMember(Text((1, 1))), PopulationMember(Text((2, 2)))
    assert swarm._turn(elite, particle, np.array([1.0, 0.0]), Text((0, 0))).words == (1, 2)
