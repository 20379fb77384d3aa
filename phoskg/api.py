"""The public API. The command line and the dashboard call nothing else.

Heavy libraries are imported by the methods that need them, so that queries and pages never load torch.
"""

from phoskg.answers import Answers
from phoskg.retraining import Retraining


class PhosKG(Retraining, Answers):
    """One home: its graph and its runs. Keyword arguments are settings, and win over the environment."""
