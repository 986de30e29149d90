"""Must load, with its relative import."""

from .moves import first_free

agent = first_free
