from argparse import ArgumentTypeError
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
from django.core.management.base import CommandParser

import clustering
from clustering.join import join
from clustering.options import Options
from scattergather.core.text import to_single_line
from scattergather.errors import UserError
from scattergather.management import base
from scattergather.management.file_corpus import FileCorpus

if TYPE_CHECKING:
    from clustering.scattering.hierarchy import Branch


def parse_cluster_count(text: str) -> int | str:
    try:
        return "auto" if text.lower() == "auto" else int(text)
    except ValueError:
        raise ArgumentTypeError(f'give "auto" or a whole number, not {text!r}') from None


class Command(base.Command):
    help = "Scatter files into clusters once, with no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_reading_arguments(parser)
        add_word_argument = parser.add_argument_group("words").add_argument
        add_word_argument(
            "--field", action="append", default=[], metavar="NAME", help="Cluster these fields instead."
        )
        add_word_argument(
            "--stop-word", action="append", default=[], metavar="WORD", help="Ignore this word."
        )
        add_word_argument("--keep-boilerplate", action="store_true", help="Let repeated passages count.")
        parser.add_argument(
            "--clusters", type=parse_cluster_count, default="auto", metavar="K|auto", help="Default: auto."
        )
        parser.add_argument("--entropy", metavar="FIELD", help="Score the clusters against this field.")
        parser.add_argument("--html", type=Path, metavar="FILE", help="Also write a page of findings.")
        base.add_options(parser, "scattering", Options())

        mode_group = parser.add_argument_group("instead of one plain scatter")
        add_mode_argument = mode_group.add_mutually_exclusive_group().add_argument
        add_mode_argument(
            "--join", type=int, nargs=2, metavar=("K", "L"), help="Join clusters that share L of K words."
        )
        add_mode_argument("--depth", type=int, metavar="N", help="Make a hierarchy of up to N levels.")
        mode_group.add_argument("--smallest", type=int, default=20, metavar="N", help="Minimum cluster size.")
        add_mode_argument(
            "--classify", type=Path, metavar="PATH", help="Send these documents down the PDDP tree."
        )
        add_mode_argument(
            "--update", type=Path, metavar="PATH", help="Regrow that tree from its centroids and these."
        )
        add_mode_argument(
            "--nearest", metavar="TEXT", help="Find similar documents through leaders and followers."
        )
        mode_group.add_argument("--leaders", type=int, default=10, metavar="N", help="Leaders to search.")

    def handle(self, paths: list[Path], entropy: str | None, **arguments: Any) -> None:
        options = asdict(Options.from_keywords(base.extract_options(arguments, Options())))
        if entropy and (arguments["depth"] is not None or arguments["nearest"] is not None):
            raise UserError(
                "--entropy scores one flat scatter, so it goes with neither --depth nor --nearest."
            )
        html_path = arguments["html"]
        if html_path and (arguments["depth"] is not None or arguments["nearest"] is not None):
            raise UserError(
                "--html describes one flat scatter, so it goes with neither --depth nor --nearest."
            )
        self.files = FileCorpus(
            base.build_read_options(arguments),
            arguments["field"],
            entropy,
            self.print_warning,
            bool(html_path),
        )
        initial_rows = self.files.add_files(paths)
        additional_path = arguments["classify"] or arguments["update"]
        additional_rows = self.files.add_files([additional_path]) if additional_path else None
        corpus = clustering.Corpus.from_segments(
            self.files.segments, arguments["stop_word"], arguments["keep_boilerplate"]
        )

        cluster_count = arguments["clusters"]
        if arguments["nearest"] is not None:
            output = self._find_nearest(corpus, arguments["nearest"], arguments["leaders"])
        elif arguments["depth"] is not None:
            root_branches = clustering.build_hierarchy(
                corpus, cluster_count, arguments["depth"], arguments["smallest"], **options
            )
            output = {"clusters": self._serialize_branches(root_branches)}
        elif additional_rows:
            tree = clustering.Classifier.fit(corpus, cluster_count, initial_rows, **options)
            updated = tree.update(corpus, additional_rows) if arguments["update"] else tree
            output = self._serialize_scatter(result := updated.scatter(corpus))
        else:
            result = clustering.scatter(corpus, cluster_count, **options)
            result = _join_clusters(corpus, result, *arguments["join"]) if arguments["join"] else result
            output = self._serialize_scatter(result)

        if html_path:
            django.setup()  # Templates need the app registry, which this command otherwise starts without.
            from scattergather.management.file_findings import write_findings

            all_paths = [*paths, *filter(None, [additional_path])]
            write_findings(html_path, all_paths, self.files, corpus, result, _describe_arguments(arguments))
        if arguments["json"]:
            self.print_json(output)
        else:
            self._print_output(output)

    def _serialize_cluster(self, cluster: clustering.Cluster, rows: Iterable[int]) -> dict[str, Any]:
        return {
            "label": cluster.label,
            "terms": cluster.terms,
            "size": cluster.size,
            "wordless": cluster.wordless,
            "remainder": cluster.is_remainder,
            "subgroups": [],
            "typical": [self.files.titles[row] for row in cluster.typical[:3]],
            "ids": [self.files.ids[row] for row in rows],
        }

    def _serialize_subgroups(self, result: clustering.Scatter, cluster_index: int) -> list[dict[str, Any]]:
        return [
            {
                "label": subgroup.label,
                "terms": subgroup.terms,
                "size": subgroup.size,
                "ids": [self.files.ids[row] for row in result.members(cluster_index, index).tolist()],
            }
            for index, subgroup in enumerate(result.clusters[cluster_index].subgroups)
        ]

    def _serialize_scatter(self, result: clustering.Scatter) -> dict[str, Any]:
        entries = [
            self._serialize_cluster(cluster, result.members(index).tolist())
            | {"subgroups": self._serialize_subgroups(result, index)}
            for index, cluster in enumerate(result.clusters)
        ]
        if not self.files.label_field:
            return {"clusters": entries}
        return {
            "clusters": entries,
            "entropy": clustering.entropy(self.files.label_values, result.assignments),
        }

    def _serialize_branches(self, branches: Sequence[Branch]) -> list[dict[str, Any]]:
        return [
            {
                **self._serialize_cluster(branch.cluster, branch.rows.tolist()),
                "clusters": self._serialize_branches(branch.children),
            }
            for branch in branches
        ]

    def _find_nearest(self, corpus: clustering.Corpus, text: str, leader_count: int) -> dict[str, Any]:
        rows, cosines = clustering.Leaders(corpus).nearest(text, leaders=leader_count)
        neighbours = zip(rows.tolist(), cosines.tolist(), strict=True)
        ids, titles = self.files.ids, self.files.titles
        return {
            "nearest": [
                {"id": ids[row], "title": titles[row], "cosine": cosine} for row, cosine in neighbours
            ]
        }

    def _print_output(self, output: dict[str, Any], indent: str = "") -> None:
        for index, entry in enumerate(output.get("clusters", [])):
            self.stdout.write(indent + to_single_line(f"{index}. {entry['label']} ({entry['size']:,})"))
            titles = [] if "clusters" in entry else [f"- {title[:100]}" for title in entry["typical"]]
            subgroups = ["+ {label} ({size:,})".format(**subgroup) for subgroup in entry["subgroups"]]
            for line in filter(None, [" · ".join(entry["terms"]), *subgroups, *titles]):
                self.stdout.write(f"{indent}   {to_single_line(line)}")
            self._print_output(entry, indent + "   ")
        for neighbour in output.get("nearest", []):
            self.stdout.write(to_single_line("{cosine:.3f} {id}: {title}".format(**neighbour)))
        if "entropy" in output:
            self.stdout.write(f"Entropy: {output['entropy']:.4f}")


def _describe_arguments(arguments: dict[str, Any]) -> dict[str, str]:
    """Return the arguments that affect the clusters, by label, except those that are empty or default."""
    options, defaults = base.extract_options(arguments, Options()), asdict(Options())
    values = {
        "Groups": arguments["clusters"],
        "Fields grouped": ", ".join(arguments["field"]) or "title, text",
        "Repeated boilerplate": "kept" if arguments["keep_boilerplate"] else "ignored",
        "Words ignored": ", ".join(arguments["stop_word"]),
        "Joined": arguments["join"] and "k = {}, l = {}".format(*arguments["join"]),
        "Options": ", ".join(
            f"{name} = {value}" for name, value in options.items() if value != defaults[name]
        ),
    }
    return {label: str(value) for label, value in values.items() if value}


def _join_clusters(
    corpus: clustering.Corpus, result: clustering.Scatter, k: int, l: int
) -> clustering.Scatter:
    """Join the clusters of `result`. The remainder joins none. An unjoined cluster keeps its subgroups."""
    from clustering.join_words import find_join_words

    groups = [
        result.rows[:0] if cluster.is_remainder else result.members(index)
        for index, cluster in enumerate(result.clusters)
    ]
    assignments, subgroup_assignments = result.assignments.copy(), result.subgroup_assignments.copy()
    remainder = None
    for position, group in enumerate(join(find_join_words(corpus, groups), k, l)):
        for cluster in group.clusters:
            is_member = result.assignments == cluster
            assignments[is_member] = position
            if len(group.clusters) > 1:
                subgroup_assignments[is_member] = -1
            if result.clusters[cluster].is_remainder:
                remainder = position
    return clustering.describe(
        corpus, result.rows, assignments, subgroup_assignments=subgroup_assignments, remainder=remainder
    )
