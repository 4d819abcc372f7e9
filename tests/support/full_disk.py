"""`onefold`, on a disk where no file can grow past 200 kB."""

import resource

from onefold.stream.cli.main import main

resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
main()
