"""From direct checks and experiments to causes."""
