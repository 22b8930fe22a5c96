"""The entry point of the `rankdesk` command."""

import gc


def main() -> None:
    # Importing makes many objects and no garbage, yet collections during it take a tenth of a short command's
    # time.
    gc.disable()
    from rankdesk import cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
