"""What dictionaries know: WordNet, and retrofitting vectors to it or to a list of synonyms."""
