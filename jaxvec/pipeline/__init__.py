"""From token ids to batches: blocks, subsampling, tiles, noise and Huffman paths."""
