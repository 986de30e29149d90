"""The settings, keys and files of `ptt grade`."""

from tests.released.interface import names

GRADE_SETTINGS = {"game": "probabilistic", "rule": "standard", "against": [], "exact": False}
KEYS = {"grade": names("name status regret regret_margin forfeits notes")}
FILES = {"grading": names("grades.csv feedback records grading.json")}
