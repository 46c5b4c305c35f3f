"""What is done with trained vectors: probes, sentence encoders and the thesaurus."""
