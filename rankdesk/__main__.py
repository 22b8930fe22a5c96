"""Where the `rankdesk` command begins."""

import gc


def main() -> None:
    # Importing makes many objects and no garbage, and looking for some takes a tenth of a short command.
    gc.disable()
    from rankdesk import cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
