"""Collection-wide text analysis over segments: languages, lexicon, boilerplate and term counts."""
