import numpy as np

from ml.scoring.colonoscopy.cecum import LOWEST_THRESHOLD, false_alarm_rate
from ml.training.anatomy_rules import cecum_threshold


def test_the_threshold_is_set_by_false_alarms_in_whole_procedures():
    rare = np.full(300, 0.01)
    rare[::100] = 0.98
    assert cecum_threshold(rare) == LOWEST_THRESHOLD
    in_a_run = np.concatenate([np.full(4, 0.98), np.full(296, 0.01)])
    assert false_alarm_rate(in_a_run[np.newaxis], LOWEST_THRESHOLD) == 1
    assert false_alarm_rate(in_a_run[np.newaxis], cecum_threshold(in_a_run)) == 0
