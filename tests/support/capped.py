"""`onefold`, with its heap and other private memory capped at 1.5 GB."""

import resource

from onefold.stream.cli.main import main

resource.setrlimit(resource.RLIMIT_DATA, (1_500 << 20, 1_500 << 20))
main()
