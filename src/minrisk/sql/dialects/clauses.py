"""The stages of a query as a WITH clause."""


def stage_name(number: int) -> str:
    """From -1, which is the table."""
    return f"minrisk_{number + 1}"


def with_clause(stages: list[list[str]], first: str, fence: str) -> str:
    """The WITH clause. If there is a `first` SELECT, its one column is handed through."""
    clauses = [f"{stage_name(-1)} AS ({first})"] if first else []
    for number, columns in enumerate(stages):
        source = f"\n  FROM {stage_name(number - 1)}" if clauses else ""
        selected = ", ".join(["minrisk_row", *columns] if first else columns)
        clauses.append(f"{stage_name(number)} AS (SELECT {selected}{source}{fence})")
    return "WITH " + ",\n".join(clauses)
