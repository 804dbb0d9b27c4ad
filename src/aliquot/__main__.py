"""The `aliquot` program."""

import sys

from aliquot.runtime.hand_over import hand_over


def main() -> None:
    match sys.argv[1:]:
        case ["stage", name] if (status := hand_over(name)) is not None:
            sys.exit(status)
    from aliquot import cli

    cli.main(prog_name="aliquot")


if __name__ == "__main__":
    main()
