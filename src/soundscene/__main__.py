from soundscene.commands import main

main()
