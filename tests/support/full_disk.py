"""`onefold`, on a disk where no file can grow past ROOM bytes."""

import os
import resource

from onefold.stream.cli.main import main

resource.setrlimit(resource.RLIMIT_FSIZE, (int(os.environ["ROOM"]),) * 2)
main()
