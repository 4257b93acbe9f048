"""From a file or arrays to validated predictions and the ScoreTable."""
