"""The `nsc` console command, which offers the entry modules as verbs."""

import difflib
import runpy
import sys

from nsc.version import __version__

VERBS = {
    "run": "turn terms into a concept graph",
    "review": "correct a graph in the browser, and download it",
    "extend": "place new terms in an existing taxonomy",
    "sweep": "tune the settings against known relations",
    "ui": "browse and compare runs in MLflow",
    "evaluate": "measure a benchmark, beside its baselines",
    "profile": "measure the hierarchy at every layer of a model",
    "explore": "explore in the browser what a layer encodes",
    "senses": "split a word's contexts into its senses",
    "compare": "show how the graphs of saved runs differ",
    "fit": "fit the learned heuristic to your own relations",
    "cache": "list and prune the cached states",
}


def usage() -> str:
    verbs = "".join(f"  {verb:<10}{purpose}\n" for verb, purpose in VERBS.items())
    return (
        "usage: nsc VERB [key=value ...]\n\n"
        "Nested State Clouds: concept graphs from the hidden states of neural models.\n\n"
        f"{verbs}\n"
        "Start with `nsc run`. `nsc VERB --help` lists a verb's keys."
    )


def main() -> None:
    verb = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if verb in ("-h", "--help", "help"):
        print(usage())
    elif verb == "--version":
        print(f"nsc {__version__}")
    elif verb in VERBS:
        del sys.argv[1]
        # Just as `python -m` would, so that worker processes can start the same module.
        runpy.run_module(f"nsc.{verb}", run_name="__main__", alter_sys=True)
    else:
        near = difflib.get_close_matches(verb, VERBS)
        fix = f"did you mean {near[0]}?" if near else f"start with one of: {', '.join(VERBS)}."
        sys.exit(f"Error: {verb} is not a verb of nsc; {fix}")


if __name__ == "__main__":
    main()
