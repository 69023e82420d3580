"""Score the installed `symest` command against known answers.

    python benchmarks/score.py problems  BANK.txt ... [--need SHARE] [--checked SHARE]
    python benchmarks/score.py documents FOLDER       [--need SHARE] [--catch SHARE] [--read SHARE] [--audits N]

Prints each shortfall, then one line of totals. Exits 1 on any wrong result, or on a share below
what is needed. Run it with the project's environment active: it needs `symest` and SymPy.

A folder's truth.json lists each file's lines ("cell:line" in a notebook) by label:
    true, unaudited   must be proved; an unaudited line is published, and presumed true
    false, broken     must be refuted; must be unreadable
    sound             must never be refuted: a definition, a hypothesis, or a true step that may stay undecided
    unsupported       must never be proved or assumed: the text does not give what the step needs
and may name the file's "preamble". Any other refutation is listed for audit.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import sympy

WORDS = {"none": "none", "not unique": "not-unique", "error": "error", "proved": "proved", "refuted": "refuted"}
NOT_CLOSED = (sympy.Float, sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit, sympy.Derivative)


def run(command, files, *options, folder=None):
    """Return symest's JSON object for each file, by the file's path."""
    try:
        done = subprocess.run(
            ["symest", command, *map(str, files), "--format", "json", *options],
            capture_output=True,
            text=True,
            cwd=folder,
        )
    except FileNotFoundError:
        sys.exit("symest is not on PATH")
    results = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    if not results:
        sys.exit(f"symest {command} printed no JSON: {done.stderr.strip()[-150:]}")
    return {result["file"]: result for result in results}


def numbers(text):
    """Flatten a number, a tuple or a table into a list of SymPy expressions."""
    value = sympy.sympify(text.replace("~", ""))
    if isinstance(value, (dict, sympy.Dict)):
        return [sympy.S(part) for pair in sorted(value.items()) for part in pair]
    return [sympy.S(part) for part in value] if isinstance(value, (tuple, sympy.Tuple)) else [value]


def agree(got, wanted, digits):
    def close(a, b):
        if b.is_infinite or not a.is_finite:
            return a == b
        a, b = a.evalf(60), b.evalf(60)
        return bool(abs(a - b) <= sympy.Float(10) ** -digits * (abs(b) or 1))

    return len(got) == len(wanted) and all(map(close, got, wanted))


def judge(question, expected, answer):
    """Return 'right', 'WRONG', or the way in which the answer falls short."""
    status = answer["status"]
    if status == "undecided":
        return "undecided"
    if expected in WORDS and status == WORDS[expected]:
        return "right"
    if status == "error":
        return "refused"
    if expected in WORDS or status not in ("exact", "root", "numeric"):
        return "WRONG"
    approximate = "~" in expected or status != "exact"
    try:
        got = numbers(answer["decimal"] if approximate else answer["at"] or answer["value"])
    except (sympy.SympifyError, TypeError, AttributeError, KeyError):
        return "unreadable answer"
    if not approximate and any(part.free_symbols or part.has(*NOT_CLOSED) for part in got):
        return "not closed"
    if not agree(got, numbers(expected), 17 if approximate else 40):
        return "WRONG"
    if status != "exact" and "~" not in expected:
        return "not closed"
    if re.search(r"\bat\b.*\bn =", question) and not answer["value"] and "oo" not in expected:
        return "no general formula"
    return "right"


def score_problems(args):
    cases = {}
    for bank in args.paths:
        for case in re.split(r"(?m)^## ", bank.read_text(encoding="utf-8"))[1:]:
            name, *lines = case.splitlines()
            cases[f"{bank.stem}--{name}.est"] = lines
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in cases.items():
            Path(folder, name).write_text("\n".join(line.split("#")[0] for line in lines), encoding="utf-8")
        results = run("solve", cases, "--brief", "--timeout", "10", folder=folder)
    tally, valued, checked = Counter(), 0, 0
    for name, lines in cases.items():
        result = results.get(name, {"error": {"message": "no output"}})
        answers = {answer["line"]: answer for answer in result.get("answers") or []}
        for number, line in enumerate(lines, 1):
            question, mark, expected = line.partition("# => ")
            if not mark:
                continue
            answer = answers.get(number) or {"status": "error", **(result.get("error") or {})}
            outcome = (
                judge(question, expected.strip(), answer) if number in answers or result.get("error") else "missing"
            )
            tally[outcome] += 1
            if answer["status"] in ("exact", "root", "numeric"):
                valued += 1
                checked += answer.get("check") not in (None, "none")
            if outcome != "right":
                said = answer.get("message") or answer.get("at") or answer.get("value") or answer["status"]
                print(f"{outcome}: {name}: {question.strip()}: expected {expected[:60]}, got {str(said)[:100]}")
    total = sum(tally.values())
    print(
        f"{tally['right']}/{total} right ({tally['right'] / total:.0%}), {tally['WRONG']} wrong, "
        f"{checked}/{valued} values checked"
    )
    return not tally["WRONG"] and tally["right"] >= args.need * total and checked >= args.checked * valued


def judge_line(label, seen):
    """Return what a line counts towards, whether it is as wanted, and the word for its shortfall."""
    passed = bool(seen) and seen <= {"proved", "assumed"}
    if label in ("true", "unaudited"):
        alarm = "WRONG" if label == "true" else "audit"
        return "steps", passed and "proved" in seen, alarm if "refuted" in seen else "unproved"
    if label == "sound":
        return "guards", "refuted" not in seen, "WRONG"
    if label == "unsupported":
        return "guards", not passed, "WRONG"
    return "faults", ("refuted" if label == "false" else "unreadable") in seen, "WRONG" if passed else "missed"


def score_documents(args):
    (folder,) = args.paths
    truth = json.loads((folder / "truth.json").read_text())
    by_preamble, results = defaultdict(list), {}
    for name, labels in truth.items():
        by_preamble[labels.pop("preamble", None)].append(name)
    for preamble, names in by_preamble.items():
        results |= run("check", names, *(["--preamble", preamble] if preamble else []), folder=folder)
    count = Counter()
    for name, labels in truth.items():
        verdicts = defaultdict(set)
        for step in results.get(name, {}).get("steps") or []:
            in_cell = step.get("cell") is not None and name.endswith(".ipynb")
            verdicts[f"{step['cell']}:{step['line']}" if in_cell else step["line"]].add(step["verdict"])
        for label, lines in labels.items():
            for line in lines:
                seen = verdicts[line]
                kind, good, note = judge_line(label, seen)
                count[kind] += 1
                count["read"] += kind == "steps" and bool(seen) and "unreadable" not in seen
                count[f"good {kind}" if good else note] += 1
                if not good:
                    print(f"{note}: {name}:{line}: {label} step is {', '.join(sorted(seen)) or 'not found'}")
        labelled = {line for lines in labels.values() for line in lines}
        for line, seen in verdicts.items():
            if "refuted" in seen and line not in labelled:
                count["audit"] += 1
                print(f"audit: {name}:{line}: unlabelled step is refuted")
    print(
        f"{count['good steps']}/{count['steps']} proved ({count['good steps'] / (count['steps'] or 1):.0%}), "
        f"{count['read']} read, {count['good faults']}/{count['faults']} faults caught, "
        f"{count['WRONG']} wrong, {count['audit']} refutations to audit"
    )
    return (
        not count["WRONG"]
        and count["good steps"] >= args.need * count["steps"]
        and count["read"] >= args.read * count["steps"]
        and count["good faults"] >= args.catch * count["faults"]
        and count["audit"] <= args.audits
    )


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["problems", "documents"])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--need", type=float, default=1, help="share of answers right, or of true steps proved")
    parser.add_argument("--catch", type=float, default=1, help="share of faulty steps caught")
    parser.add_argument("--read", type=float, default=0, help="share of true steps read")
    parser.add_argument("--audits", type=float, default=float("inf"), help="most refutations left to audit")
    parser.add_argument("--checked", type=float, default=0, help="share of values with an independent check")
    args = parser.parse_args()
    sys.exit(not (score_problems if args.kind == "problems" else score_documents)(args))
