"""The LangGraph agent. It reads, answers and proposes; it can neither approve nor pay."""
