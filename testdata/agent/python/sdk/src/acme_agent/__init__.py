"""Runs the Acme agent from Python."""

from .agent import Agent, Turn
from .client import AgentError, Client, RpcError, RuntimeExited

__all__ = ["Agent", "AgentError", "Client", "RpcError", "RuntimeExited", "Turn"]
