"""Each study from the command line, start-up and reading included."""

from benchmarks.measure import comparand, table


def run(data, scratch, options):
    rows = []
    for command in ("inspect", "index", "hedonic", "segment", "locate"):
        row = {"command": command}
        for market in ("ames", "singapore"):
            costs = [
                comparand(command, data / "markets" / market / "train.csv")[1] for _ in range(2)
            ]
            row |= {
                f"{market}, s": min(cost.wall for cost in costs),
                f"{market}, MB": costs[-1].megabytes,
            }
        rows.append(row)
    table("Studies from the command line", rows)
