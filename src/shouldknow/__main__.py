from shouldknow.ls_backend.cli.program import main

main()
