from soundscene.cli import main

main()
