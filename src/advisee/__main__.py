from advisee.cli import main

main()
