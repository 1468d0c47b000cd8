"""How guided waves travel and scatter."""
