from figureground.cli.main import main

main()
