"""Take over a tool's process at the moment when it imports its own package."""

import os
import sys


class Interceptor:
    """An import hook, since a launcher may first have to extend sys.path."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == os.environ.get("WSP_INSPECT"):
            sys.meta_path.remove(self)
            import wsp_inspect

            wsp_inspect.main()


sys.meta_path.insert(0, Interceptor())
