"""What the Train page draws for each task and way of training."""
