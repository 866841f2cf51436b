"""Print the yardstick loss of each player named: a second's comparison of recipes."""

import sys

from measuring import yardstick_loss

if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{yardstick_loss(name):6.2f}  {name}")
