"""The command as a process of its own: `minrisk` or `python -m minrisk`."""

import gc


def run() -> None:
    """Imports make many objects and no garbage. Searching them would take a quarter of a short run."""
    gc.set_threshold(100_000)
    from minrisk.cli.app import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
