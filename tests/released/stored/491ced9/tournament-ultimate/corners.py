"""A user's agent. Its bytes are part of the stored tournament's fingerprints, so never edit it."""


def agent(position):
    return position.legal * ([4, 1, 4, 1, 2, 1, 4, 1, 4] * 9)
