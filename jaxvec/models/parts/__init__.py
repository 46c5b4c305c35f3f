"""What several built-in models share: objectives, subwords, a GRU and the rules for rates."""
