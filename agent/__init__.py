"""The LangGraph agent. It reads, answers and proposes.
It can neither approve nor pay."""
