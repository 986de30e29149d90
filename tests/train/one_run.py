"""Settings for the smallest entries."""

ONE_RUN = {"budgets": 200, "seeds": 0, "shifts": False, "quiet": True, "out": "e"}
NO_CONTROL = ONE_RUN | {"game": "classic", "track": "model-based"}
