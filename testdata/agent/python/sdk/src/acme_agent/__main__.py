"""`python -m acme_agent PROMPT` prints one turn's response."""

import sys

from .agent import Agent

print(Agent().run(" ".join(sys.argv[1:])).final_response)
