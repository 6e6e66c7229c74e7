"""How one program is solved: the order of attempts, a single call, and what fits in memory."""
