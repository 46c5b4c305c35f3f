"""From bytes to token ids: sources, tokenizers, the vocabulary and the encoded corpus."""
