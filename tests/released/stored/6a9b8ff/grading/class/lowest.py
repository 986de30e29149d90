"""A submission. Its bytes are part of the stored fingerprint, so never edit it."""


def agent(position):
    return position.legal.argmax()
