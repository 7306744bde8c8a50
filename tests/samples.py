"""A small generated collection with a known structure: four subjects of two topics each."""

import json
import random

SUBJECTS = {
    "astronomy telescope orbit": ["comet tail nucleus ice dust", "galaxy spiral redshift quasar halo"],
    "kitchen recipe oven": ["bread yeast flour dough crust", "soup broth carrot onion ladle"],
    "football stadium referee": ["goalkeeper penalty gloves save dive", "transfer contract fee agent loan"],
    "computer software program": [
        "database query index table schema",
        "network router packet socket firewall",
    ],
}


def generate_records(per_topic=15, seed=1):
    rng = random.Random(seed)
    generated = []
    for subject, topics in SUBJECTS.items():
        for topic in topics:
            for _ in range(per_topic):
                words = rng.choices(subject.split(), k=14) + rng.choices(topic.split(), k=8)
                rng.shuffle(words)
                generated.append(
                    {
                        "id": f"doc-{len(generated)}",
                        "title": " and the ".join(rng.sample(topic.split(), 3)).capitalize(),
                        "text": "It is about the " + " with a ".join(words) + ".",
                        "year": 1990 + len(generated) % 20,
                        "shelf": subject.split()[0],
                        "topic": topic.split()[0],
                    }
                )
    return generated


def to_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write_json_lines(path, records):
    path.write_bytes(to_json_lines(records))
    return path
