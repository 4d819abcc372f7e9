from onefold.stream.cli.main import main

main()
