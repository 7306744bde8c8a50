"""Trains and runs Annif. Run with Annif's own interpreter: `python annif_peer.py DIRECTORY BACKEND`.

DIRECTORY holds vocabulary.tsv, train.tsv and test.txt. The training CPU seconds are printed, and the scores
are written to scores.npy.
"""

import sys
import time
from pathlib import Path

import numpy as np
from annif.corpus import Document, DocumentFileTSV
from annif.registry import AnnifRegistry
from annif.vocab import VocabFileTSV

_PARAMETERS = {
    "omikuji": "cluster_balanced=False\ncluster_k=100\nmax_depth=3",  # Bonsai.
    "fasttext": "dim=100\nlr=0.5\nepoch=25\nloss=hs\nchunksize=1000",
}

if __name__ == "__main__":
    directory, backend = Path(sys.argv[1]), sys.argv[2]
    configuration = directory / "projects.cfg"
    configuration.write_text(
        f"[peer]\nname=peer\nlanguage=en\nbackend={backend}\nanalyzer=snowball(english)\nvocab=labels\n"
        f"limit=20\n{_PARAMETERS.get(backend, '')}\n"
    )
    project = AnnifRegistry(str(configuration), str(directory / backend), False).get_project("peer")
    project.vocab.load_vocabulary(VocabFileTSV(str(directory / "vocabulary.tsv"), "en"))
    start = time.process_time()
    project.train(DocumentFileTSV(str(directory / "train.tsv"), project.subjects), jobs=1)
    seconds = time.process_time() - start
    texts = (directory / "test.txt").read_text("utf-8").splitlines()
    suggestions = project.suggest([Document(text=text) for text in texts])
    np.save(directory / "scores.npy", suggestions.array.toarray())
    print(seconds)
