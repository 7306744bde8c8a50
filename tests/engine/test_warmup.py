import subprocess
import sys
from pathlib import Path

# In a new process, since other tests have already loaded the compiled code.
SCRIPT = """
import gc
import numpy as np
from numba.core.dispatcher import Dispatcher
import clustering

def list_signatures():
    functions = [item for item in gc.get_objects() if isinstance(item, Dispatcher)]
    return {(function.__name__, signature) for function in functions for signature in function.signatures}

subjects = [words.split() for words in ("goal league club", "gene protein cell", "bank loan debt")]
rng = np.random.default_rng(0)
texts = [" of the ".join([*rng.choice(subjects[row % 3], 6), f"case{row}x"]) for row in range(900)]
corpus = clustering.Corpus.from_texts(texts, keep_boilerplate=True)
clustering.warm_up()
loaded = list_signatures()
for arguments in ((), (3,), ("auto", range(60))):
    clustering.scatter(corpus, *arguments)
print(sorted(name for name, _ in list_signatures() - loaded))
"""


def test_a_scatter_loads_no_compiled_code_after_warm_up():
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=Path(__file__).parents[2], text=True)
    assert output == "[]\n"
