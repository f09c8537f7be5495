"""How time and memory grow with a formula's length, on a first run and on a repeat.

python benchmarks/growth.py
"""

import tempfile

from jobs import chain
from speed import GDCLI, run

FORMULAS = {
    "Variables written out": (chain, (1_250, 5_000)),
    "A tower of powers": (lambda height: "^".join("x" * height), (5_000, 20_000)),
}


def main():
    print("| Formula | Size | First run, s | MB | Repeat, s | MB |\n|---|--:|--:|--:|--:|--:|")
    for name, (formula, sizes) in FORMULAS.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                with open(path := f"{folder}/formula.txt", "w") as file:
                    file.write(formula(size))
                runs = [run([GDCLI, "minimize", "-", "--x0", "1.1"], folder, path) for _ in "12"]
            assert all("converged" in one.output for one in runs)
            cells = " | ".join(f"{one.seconds:.1f} | {one.peak_bytes / 1e6:.0f}" for one in runs)
            print(f"| {name} | {size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
