"""Keep a shelf of books. Prints the arguments that it was given, as JSON."""

import argparse
import json

parser = argparse.ArgumentParser(description="Keep a shelf of books.")
commands = parser.add_subparsers(dest="command", required=True)

add = commands.add_parser("add", aliases=["a"], help="Add a book.")
add.add_argument("title", help="What the book is called.")
add.add_argument("notes", nargs="*", help="Anything else.")
add.add_argument("-s", "--shelf", required=True, help="Where it goes.")
add.add_argument("--cover", choices=["hard", "soft"], help="How it is bound.")
add.add_argument("--pages", type=int, metavar="N", help="How long it is.")
add.add_argument("--authors", nargs="+", help="Who wrote it.")
add.add_argument("--size", nargs=2, metavar=("WIDE", "HIGH"), help="How big it is.")
add.add_argument("--lent", nargs="?", const="someone", help="Who has it.")
add.add_argument("--read", action=argparse.BooleanOptionalAction, help="Mark it.")

shelves = commands.add_parser("shelf", help="Manage shelves.").add_subparsers()
shelves.add_parser("list").add_argument("--empty", action="store_true")

print(json.dumps(vars(parser.parse_args())))
