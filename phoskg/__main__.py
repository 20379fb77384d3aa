from phoskg.cli import main

main()
