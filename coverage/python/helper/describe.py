"""Prints, as JSON, what an installed package has: its modules, commands and description."""

import json
import os
import sys
from importlib.metadata import distribution

package = distribution(sys.argv[1])
paths = {str(name): os.path.normpath(str(package.locate_file(name))) for name in package.files or []}
commands = os.path.dirname(sys.executable)
described = {
    "Modules": {
        name: path for name, path in paths.items() if name.endswith(".py") and not name.startswith("..")
    },
    "Commands": [path for path in paths.values() if os.path.dirname(path) == commands],
    "Description": (package.read_text("METADATA") or "").partition("\n\n")[2],
}
json.dump(described, sys.stdout)
