"""The helpers and data that lie beside single files in a class's folder, and who gets them."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from evaluate.arena.classes.agent_files import code_in, imported_by, ways_to_agent
from evaluate.arena.classes.archives import Ungradable
from evaluate.arena.classes.handed_in import ARCHIVES, COMPRESSED, WORK, Submission, files_in

_DOCUMENTS = {".pdf", ".doc", ".docx", ".html", ".md"}
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "torch", "ptt_env", "ptt_support"}
_HELPER = "It is taken for a helper: it is imported, or starts with _."


def share_out(entries: list[Submission]) -> None:
    """Mark the helpers, and give each single file those helpers and data that are its own.

    All is looked up by name, so the time grows no faster than the class.
    """
    singles = [
        each for each in entries if each.path.suffix.lower() == ".py" and each.path.is_file()
    ]
    imported = set[str]().union(*(imported_by(code_in(each.path)) for each in singles))
    helpers, data, work, names = {}, {}, set(), {each.path.name for each in entries}
    for each in entries:
        if each.path.name[0] == "_" or (each.stem in imported and _is_only_code(each)):
            each.agent, each.problem = None, Ungradable("helper", _HELPER)
        if _is_data(each):
            data[each.path.name] = each
        elif not (each.problem and each.problem.status == "helper"):
            work.add(each.stem)
        elif each.stem not in _LIBRARIES:  # which a classmate's file must not hide
            helpers[each.stem] = each
    # Data is offered under its name, and under its start, for code like f"weights{n}.npy".
    offered, owned = defaultdict(list), defaultdict(list)
    for name, each in data.items():
        owner = next((start for start in _starts(name) if start in work), "")
        for key in {name, _before_numbers(name)}:
            offered[owner, key].append(each)
        if each.path.is_file() and each.path.suffix.lower() not in ARCHIVES | COMPRESSED:
            owned[owner].append(each)

    def named_in(code: str, owner: str) -> Iterator[Submission]:
        yield from (helpers[word] for word in helpers.keys() & re.findall(r"\w+", code))
        for text in set(re.findall(r"""(?<=['"/\\])[^'"/\\\n]+""", code)) if data else ():
            is_whole = text in names or re.fullmatch(r"[^{%]+\.\w+", text)
            key = text if is_whole else _before_numbers(text)
            yield from (*offered.get((owner, key), ()), *offered.get(("", key), ()))

    for single in (each for each in singles if each.agent and (helpers or data)):
        found = [single, *owned[single.stem]]
        for each in found:  # which grows, since a helper may name more
            if each.path.suffix.lower() == ".py":
                found += set(named_in(code_in(each.path), single.stem)) - set(found)
        for each in found[1:]:
            single.files |= files_in(each.path, each.path.name)


def _is_only_code(entry: Submission) -> bool:
    codes = [code_in(file) for name, file in entry.files.items() if name.endswith(".py")]
    is_module = bool(codes) and entry.path.suffix.lower() != ".zip"
    return is_module and not any(map(ways_to_agent, codes))


def _is_data(entry: Submission) -> bool:
    """What may be somebody's work is not: code, notebooks, documents, and unopened archives."""
    kinds = {suffix.lower() for suffix in entry.path.suffixes}
    is_closed = kinds & ARCHIVES and entry.problem and entry.problem.status != "no agent"
    is_work = (entry.suffixes | kinds) & WORK or entry.suffixes <= _DOCUMENTS or is_closed
    return not is_work and entry.stem not in _LIBRARIES


def _starts(name: str) -> list[str]:
    """`a_b.npy` starts with `a_b` and with `a`. The longest comes first."""
    return [name[: gap.start()] for gap in re.finditer(r"[\W_]|$", name)][::-1]


def _before_numbers(name: str) -> str:
    return re.split(r"(?<=.)[\d.{%]", name, maxsplit=1)[0]
