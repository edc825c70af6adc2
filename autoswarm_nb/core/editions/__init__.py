"""What earlier releases sent, kept only so that their recorded replies replay. Nothing else needs to read this."""

from ..engine.edition import Edition
from . import unnumbered

EARLIER = (Edition(0, unnumbered.rewound, unnumbered.takes_a_scan),)
"""Newest first."""
